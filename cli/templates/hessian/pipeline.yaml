# Newton's method on the new estimator and on two built-in ones, from five starts.
name: "@NAME@"
problem:
  use: formula
  label: curved valleys
  variables: {x: {size: 6, start: 0.5}}
  minimize: sum((1 - x[i])^2 + 10*(x[i+1] - x[i]^2)^2 for i in 1..5)
  optimum: 0
optimizers:
  - {use: newton-cg, label: with @NAME@, hessian: ./@NAME@.so}
  - {use: newton-cg, label: with exact, hessian: exact}
  - {use: newton-cg, label: with finite-difference, hessian: finite-difference}
repeats: 5
scatter: 0.2
stop: {gradient: 1e-6, evaluations: 20000}
rank_by: evaluations
