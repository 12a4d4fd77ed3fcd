# Goodfellow 6.2.2.2: Why not a clipped linear unit
# Both models start as z = hours, far too sure of a pass. The sigmoid unit recovers, and classes
# most rows rightly. The clipped unit has no gradient from a row with z outside [0, 1], however
# wrong that row is, so it stays with many times the loss, and its run ends as `stalled`.
# exits with 1
problems:
  - &exam
    use: network
    label: sigmoid
    data: ../data/exam.csv
    layers: [{use: dense, units: 1}]
    loss: sigmoid
    start: ../data/identity.npy
  - {<<: *exam, label: clipped, loss: clipped}
optimizer: {use: gd, step: 0.1}
stop: {iterations: 2000}
