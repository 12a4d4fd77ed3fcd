# Error bars on a small network's weights and predictions, by Laplace's approximation. The data are
# sin(3t) plus noise of deviation 0.1, which the analysis estimates. Compare the log evidence across
# the penalties: it is highest where the model is neither too stiff nor too free.
problem:
  use: network
  data: data/noisy-sine.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
  loss: squared
  l2: {sweep: [1e-7, 1e-5, 1e-3]}
analyses: [laplace]
