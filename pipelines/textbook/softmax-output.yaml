# Goodfellow 6.2.2.3: Softmax units for multinoulli output distributions
# The layer starts with the outputs z = (1000, 999, -1000), where exp z overflows. Subtracting the
# largest first gives J = logsumexp(z) - z_y to rounding: c = log(1 + 1/e) = 0.313262 for the first
# class, 1 + c and 2000 + c for the others. There is a row of each, so see the objective 667.313.
problem:
  use: network
  data: ../data/three-rows.csv
  layers: [{use: dense, units: 3}]
  loss: softmax
  start: ../data/logits.npy
optimizer: gd
stop: {iterations: 0}
