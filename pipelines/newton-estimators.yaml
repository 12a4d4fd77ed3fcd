# Newton's method on each estimator. The better the matrix, the fewer the iterations; the ranking by
# time shows what each iteration costs.
problem:
  use: network
  data: data/three-clouds.csv
  layers: [{use: dense, units: 3}]
  loss: softmax
  l2: 1e-2
optimizers:
  - {use: newton, hessian: exact, label: exact}
  - {use: newton, hessian: outer-product, label: outer-product}
  - {use: newton, hessian: sequential-inverse, label: sequential-inverse}
  - {use: newton, hessian: finite-difference, label: finite-difference}
  - {use: newton, hessian: diagonal, label: diagonal}
  - {use: newton, hessian: kronecker, label: kronecker}
  - {use: newton, hessian: quasi-newton, label: quasi-newton}
