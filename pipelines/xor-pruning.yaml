# XOR pruned by one weight, without retraining. Optimal Brain Surgeon moves the other weights to make
# up for the loss; Optimal Brain Damage and magnitude pruning leave them as they are.
seed: 0
problem:
  use: network
  data: data/xor.csv
  layers: [{use: dense, units: 2}, sigmoid, {use: dense, units: 1}]
  loss: sigmoid
  l2: 1e-4
analyses:
  - {use: prune, method: obs, weights: 8}
  - {use: prune, method: obd, weights: 8}
  - {use: prune, method: magnitude, weights: 8}
