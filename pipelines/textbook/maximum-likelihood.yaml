# Goodfellow 6.2.1.1: Learning conditional distributions with maximum likelihood
# The objective is J = -mean log p(y | x), plus a penalty. One row in four is `yes` at dose 0, and
# three in four at dose 1. Without a penalty the model takes on just these shares, and J is their
# entropy: -0.25 log 0.25 - 0.75 log 0.75 = 0.562335. A growing l2 pulls both shares towards one
# half, and J towards log 2 = 0.693147.
problem:
  use: network
  data: ../data/two-groups.csv
  layers: [{use: dense, units: 1}]
  loss: sigmoid
  l2: {sweep: [0, 0.1, 10]}
