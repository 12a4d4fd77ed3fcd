# Goodfellow 6.5.4: Back-propagation in a fully connected network
# Forward, a = W h + b and h = f(a). Backward, d <- f'(a) d, dW = d h' + l2 W, db = d and d <- W' d.
# `talweg check` on this file compares that gradient with differences of the objective. A run goes
# one order further: the Hessian from back-propagation, from differences of its gradients, and from
# differences of values alone. See the small errors, and what the differences cost in evaluations.
problem:
  use: network
  data: ../data/spirals.csv
  layers:
    - {use: dense, units: 4}
    - tanh
    - {use: dense, units: 4}
    - softplus
    - {use: dense, units: 3}
  loss: softmax
  l2: 1e-3
optimizer: gd
stop: {iterations: 0}
analyses:
  - use: hessian
    estimator:
      - exact
      - {use: finite-difference, of: gradients, label: of gradients}
      - {use: finite-difference, of: values, label: of values}
