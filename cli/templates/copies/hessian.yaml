# The copy beside the original, in Newton's method on a small network.
name: "@NAME@"
problem:
  use: network
  data: rows.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
  loss: sigmoid
  l2: 0.01
optimizers:
  - {use: newton, label: with @NAME@, hessian: ./@NAME@.so}
  - {use: newton, label: with @ORIGINAL@, hessian: @ORIGINAL@}
repeats: 5
stop: {gradient: 1e-6, evaluations: 20000}
rank_by: evaluations
