# Tune two methods fairly: each gets nine settings, the best is chosen on five starts, and it is
# reported on five others. The report shows how each method's cost depends on its step.
problem:
  use: formula
  label: curved valley
  variables: {x: -1.2, y: 1}
  minimize: (1 - x)^2 + 10*(y - x^2)^2
  optimum: 0
optimizers:
  - {use: gd, step: {sweep: {from: 1e-3, to: 2.5e-2, count: 9, log: true}}}
  - {use: adam, step: {sweep: {from: 1e-3, to: 10, count: 9, log: true}}}
repeats: 10
scatter: 0.2
stop: {evaluations: 10000}
rank_by: evaluations
