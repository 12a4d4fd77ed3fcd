# Bishop 5.4.3: The quasi-Newton inverse
# On a quadratic, n exact line searches make BFGS's matrix the inverse Hessian. Here n is 4: the
# table shows an error of the size of rounding, for a product a search and one to start with.
problem:
  use: formula
  variables: {z: {size: 4, start: 1}}
  minimize: sum(i * z[i]^2 for i in 1..4) + sum(z[i] * z[i+1] for i in 1..3)
analyses:
  - {use: hessian, inverse: true, estimator: [exact, quasi-newton]}
