# Four built-in optimizers on the new problem, at two sizes, and on a built-in one.
name: "@NAME@"
problems:
  - {use: ./@NAME@.so, size: {sweep: [10, 40]}}
  - use: formula
    label: curved valley
    variables: {x: -1.2, y: 1}
    minimize: (1 - x)^2 + 10*(y - x^2)^2
optimizers: [cg, lbfgs, newton-cg, trust-region]
stop: {gradient: 1e-6, evaluations: 20000}
rank_by: evaluations
