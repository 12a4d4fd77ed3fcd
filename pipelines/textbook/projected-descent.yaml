# Goodfellow 4.4: Projected descent
# A gradient step, then the nearest feasible point. The free minimum, (1.8, 1.2), is outside the
# unit ball, so the path meets the sphere and slides along it to (0.6, 0.8), where the multiplier
# is 1. Every iterate is feasible: the violation in the trace is 0 throughout.
problem:
  use: formula
  variables: {x: -0.8, y: -0.5}
  minimize: ((x - 1.8)^2 + 4*(y - 1.2)^2)/2
  constraints: [{use: ball, radius: 1}]
optimizers:
  - {use: projected-gd, step: 0.1, label: fixed step}
  - {use: projected-gd, label: spectral step}
