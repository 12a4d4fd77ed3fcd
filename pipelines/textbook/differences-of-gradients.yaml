# Bishop 5.4.4: Differences of gradients
# Each column takes two gradients, so 2n in all. A step ten times shorter cuts the error a
# hundredfold, until rounding, divided by the step, takes over near 1e-5.
problem:
  use: network
  data: ../data/noisy-sine.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
  loss: squared
stop: {iterations: 0}
analyses:
  - use: hessian
    estimator:
      - {use: finite-difference, of: gradients, step: 1e-1, label: step 1e-1}
      - {use: finite-difference, of: gradients, step: 1e-2, label: step 1e-2}
      - {use: finite-difference, of: gradients, step: 1e-3, label: step 1e-3}
      - {use: finite-difference, of: gradients, step: 1e-4, label: step 1e-4}
      - {use: finite-difference, of: gradients, step: 1e-5, label: step 1e-5}
      - {use: finite-difference, of: gradients, step: 1e-6, label: step 1e-6}
      - {use: finite-difference, of: gradients, step: 1e-7, label: step 1e-7}
      - {use: finite-difference, of: gradients, label: own steps}
