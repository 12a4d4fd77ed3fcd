# XOR pruned by one weight, without retraining. Optimal Brain Surgeon moves the other weights to make
# up for the loss, and here keeps all four rows right; Optimal Brain Damage and magnitude pruning
# leave the others as they are, and fail. The seed is one that shows this: of seeds 0 to 19, ten
# learn XOR, and it survives in five under the surgeon and in two under each of the others.
seed: 17
problem:
  use: network
  data: data/xor.csv
  layers: [{use: dense, units: 2}, tanh, {use: dense, units: 1}]
  loss: sigmoid
optimizer: lbfgs
stop: {objective: 0.1}
analyses:
  - {use: prune, method: obs, weights: 8}
  - {use: prune, method: obd, weights: 8}
  - {use: prune, method: magnitude, weights: 8}
