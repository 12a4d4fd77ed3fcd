# The new layer beside two built-in activations, in a network that learns a wave.
name: "@NAME@"
x-network: &network
  use: network
  data: {path: wave.csv, target: y}
  test: 0.25
  loss: squared
  l2: 1e-5
problems:
  - {<<: *network, label: with @NAME@, layers: [{use: dense, units: 6}, ./@NAME@.so, {use: dense, units: 1}]}
  - {<<: *network, label: with tanh, layers: [{use: dense, units: 6}, tanh, {use: dense, units: 1}]}
  - {<<: *network, label: with gelu, layers: [{use: dense, units: 6}, gelu, {use: dense, units: 1}]}
optimizers: [lbfgs, newton-cg]
stop: {evaluations: 1000}
rank_by: objective
