# The copy beside the original, at the minimum of a small network.
name: "@NAME@"
problem:
  use: network
  data: rows.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
  loss: sigmoid
  l2: 0.01
analyses: [./@NAME@.so, @ORIGINAL@]
