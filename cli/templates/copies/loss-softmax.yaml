# The copy beside the original, in a small network.
name: "@NAME@"
x-network: &network
  use: network
  data: rows.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 2}]
  l2: 0.01
problems:
  - <<: *network
    label: with @NAME@
    loss: ./@NAME@.so
  - <<: *network
    label: with @ORIGINAL@
    loss: softmax
optimizer: lbfgs
stop: {evaluations: 1000}
rank_by: objective
