# The copy beside the original, in a small network.
name: "@NAME@"
x-network: &network
  use: network
  data: rows.csv
  loss: sigmoid
  l2: 0.01
problems:
  - <<: *network
    label: with @NAME@
    layers: [{use: ./@NAME@.so, units: 3}, tanh, {use: ./@NAME@.so, units: 1}]
  - <<: *network
    label: with @ORIGINAL@
    layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
optimizer: lbfgs
stop: {evaluations: 1000}
rank_by: objective
