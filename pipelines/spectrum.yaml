# The spectrum of a network's Hessian from products alone: a few large eigenvalues, one for each
# direction that the data pin down, above a bulk near the penalty's 1e-3.
problem:
  use: network
  data: data/three-clouds.csv
  layers: [{use: dense, units: 16}, tanh, {use: dense, units: 16}, tanh, {use: dense, units: 3}]
  loss: softmax
  l2: 1e-3
optimizer: {use: lbfgs}
stop: {iterations: 200}
analyses:
  - {use: spectrum, top: 10, bottom: 1, trace: true, density: true}
