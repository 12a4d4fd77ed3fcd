# Goodfellow 6.2.2.2: Sigmoid units for Bernoulli output distributions
# J = softplus((1 - 2y) z) is right to rounding where -log sigmoid(z) would give 0 or overflow.
# The layer starts as z = x, which is +-scale. See the objective: log 2 at z = 0; 40 and 800 for a
# wrong answer, with a gradient that does not vanish; exp(-40) = 4.24835e-18 and 0 for a right one.
problems:
  - &unit
    use: network
    label: wrong
    data: {path: ../data/two-rows.csv, target: wrong, drop: [right], scale: {sweep: [1e-30, 40, 800]}}
    layers: [{use: dense, units: 1}]
    loss: sigmoid
    start: ../data/identity.npy
  - <<: *unit
    label: right
    data: {path: ../data/two-rows.csv, target: right, drop: [wrong], scale: {sweep: [40, 800]}}
optimizer: gd
stop: {iterations: 0}
