# Goodfellow 4.5: Linear least squares
# f = |Ax - b|^2 / 2 has g = A'(Ax - b) and H = A'A. Every method reaches the QR solution, near
# (1, 2, 3, 4, 5). As f is quadratic, Newton's method gets there in one step.
problem:
  use: least-squares
  data: {path: ../data/system.csv, target: b}
optimizers: [gd, cg, bfgs, lbfgs, newton, newton-cg, trust-region, levenberg-marquardt]
stop: {gradient: 1e-9}
