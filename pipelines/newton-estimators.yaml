# Newton's method on each estimator. The better the matrix, the fewer the iterations; the ranking by
# time shows what each iteration costs.
problem:
  use: network
  data: data/three-clouds.csv
  layers: [{use: dense, units: 3}]
  loss: softmax
  l2: 1e-2
optimizers:
  - use: newton
    hessian:
      sweep: [exact, outer-product, sequential-inverse, finite-difference, diagonal, kronecker,
              quasi-newton]
