# The copy beside the original, from five starts.
name: "@NAME@"
problems:
  - use: formula
    label: curved valley
    variables: {x: -1.2, y: 1}
    minimize: (1 - x)^2 + 10*(y - x^2)^2
    optimum: 0
  - use: fit
    label: logistic curve
    data: rows.csv
    variables: {p: 1, q: 1, r: 0}
    model: y = 1/(1 + exp(-p*a - q*b - r))
  - use: formula
    label: valley in a disc
    variables: {x: -0.5, y: 0.5}
    minimize: (1 - x)^2 + 10*(y - x^2)^2
    constraints: {use: ball, radius: 1}
optimizers: [./@NAME@.so, @ORIGINAL@]
repeats: 5
scatter: 0.2
stop: {gradient: 1e-6, evaluations: 20000}
rank_by: evaluations
