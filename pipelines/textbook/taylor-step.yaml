# Goodfellow 4.3.1: The Taylor step
# e = g'g / g'Hg costs one Hessian-vector product, and on a quadratic is the exact minimum along -g.
# So it takes the same path as a very exact line search, with one gradient a step: see the equal
# objectives, and the right angles between successive steps on the contours.
problem:
  use: formula
  variables: {x: 9, y: 1}
  minimize: (x^2 + 9*y^2)/2
  optimum: 0
optimizers:
  - {use: gd, step: taylor, label: taylor}
  - {use: gd, search: {use: strong-wolfe, curvature: 1e-9}, label: exact search}
stop: {iterations: 20}
rank_by: objective
