# Every Hessian estimator at a trained network's minimum, side by side: its error against the exact
# matrix, its definiteness, and what it cost.
problem:
  use: network
  data: data/three-clouds.csv
  layers: [{use: dense, units: 4}, tanh, {use: dense, units: 3}]
  loss: softmax
  l2: 1e-2
analyses:
  - use: hessian
    estimator:
      - exact
      - outer-product
      - sequential-inverse
      - {use: finite-difference, of: gradients, label: gradient differences}
      - {use: finite-difference, of: values, label: value differences}
      - diagonal
      - kronecker
      - quasi-newton
