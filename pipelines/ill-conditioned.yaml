# Gradient descent against Newton's method, fitting a cubic. The columns 1, t, t^2 and t^3 are so
# alike that the Hessian's condition number is about 14,000, and descent needs steps in proportion
# to it. Newton's method needs one, whatever the condition.
problem:
  use: least-squares
  data: {path: data/cubic.csv, target: y}
optimizers:
  - {use: gd, step: taylor}
  - {use: gd, label: gd with momentum, step: 0.02, momentum: 0.97}
  - cg
  - newton
stop: {gradient: 1e-8, iterations: 200000}
