# Bishop 5.4.2: The outer product approximation
# For a linear model the outer product is the exact Hessian: its error is rounding. With a hidden
# layer it leaves out a term in the residuals, and in return it is never indefinite. Both models
# are at their random start.
problems:
  - use: network
    label: linear
    data: ../data/three-clouds.csv
    layers: [{use: dense, units: 3}]
    loss: softmax
  - use: network
    label: hidden layer
    data: ../data/three-clouds.csv
    layers: [{use: dense, units: 4}, tanh, {use: dense, units: 3}]
    loss: softmax
stop: {iterations: 0}
analyses:
  - {use: hessian, estimator: [exact, outer-product]}
