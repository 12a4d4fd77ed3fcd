# A network whose weights must stay in a ball, in place of a penalty on them. `lagrangian` nests
# any optimizer, with minibatches too, and its multiplier is the penalty that has the same effect:
# l2 = 2 * multiplier, had the biases been penalized as well.
problem:
  use: network
  data: data/spirals.csv
  layers: [{use: dense, units: 8}, tanh, {use: dense, units: 3}]
  loss: softmax
  constraints: [{use: ball, radius: 8}]
optimizers:
  - {use: lagrangian, label: lagrangian with lbfgs}
  - use: lagrangian
    label: lagrangian with adam
    optimizer: {use: adam, step: 0.01, batch: 50, stop: {epochs: 100}}
    stop: {iterations: 15}
  - {use: projected-gd, stop: {iterations: 2000}}
