# Five optimizers train one small network to tell three spiral arms apart, from the same start.
# They end in different local minima, so the ranking may change with `--set repeats=5`.
problem:
  use: network
  data: {path: data/spirals.csv, target: arm, standardize: true}
  test: 0.2
  layers: [{use: dense, units: 12}, tanh, {use: dense, units: 3}]
  loss: softmax
  l2: 1e-4
optimizers:
  - {use: gd, step: 0.5, momentum: 0.9}
  - {use: adam, step: 0.02}
  - lbfgs
  - newton-cg
  - trust-region
stop: {gradient: 1e-6, iterations: 3000}
