# The new loss beside the squared one. The training rows lie near y = 1 + 2x but for four outliers,
# and the test rows lie on that line.
name: "@NAME@"
x-line: &line
  use: network
  data: {path: train.csv, target: y}
  test: {path: test.csv}
  layers: [{use: dense, units: 1}]
problems:
  - {<<: *line, label: with @NAME@, loss: {use: ./@NAME@.so, scale: 0.1}}
  - {<<: *line, label: with squared, loss: squared}
optimizers: [lbfgs, newton]
stop: {gradient: 1e-6, evaluations: 5000}
rank_by: evaluations
