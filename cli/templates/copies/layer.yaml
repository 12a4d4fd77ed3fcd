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
    layers: [{use: dense, units: 3}, ./@NAME@.so, {use: dense, units: 1}]
  - <<: *network
    label: with @ORIGINAL@
    layers: [{use: dense, units: 3}, @ORIGINAL@, {use: dense, units: 1}]
optimizer: lbfgs
stop: {evaluations: 1000}
rank_by: objective
