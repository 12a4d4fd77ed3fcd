# Bishop 5.4.4: Differences of values
# Each entry takes four values (5.90). A step ten times shorter cuts the error a hundredfold, until
# rounding in the values, divided by the step's square, takes over near 1e-4.
problem:
  use: network
  data: ../data/noisy-sine.csv
  layers: [{use: dense, units: 3}, tanh, {use: dense, units: 1}]
  loss: squared
stop: {iterations: 0}
analyses:
  - use: hessian
    estimator:
      - {use: finite-difference, of: values, step: 1e-1, label: step 1e-1}
      - {use: finite-difference, of: values, step: 1e-2, label: step 1e-2}
      - {use: finite-difference, of: values, step: 1e-3, label: step 1e-3}
      - {use: finite-difference, of: values, step: 1e-4, label: step 1e-4}
      - {use: finite-difference, of: values, step: 1e-5, label: step 1e-5}
      - {use: finite-difference, of: values, step: 1e-6, label: step 1e-6}
      - {use: finite-difference, of: values, step: 1e-7, label: step 1e-7}
      - {use: finite-difference, of: values, label: own steps}
