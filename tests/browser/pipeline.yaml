# Gives the browser test every kind of chart, and a label that would be markup if it could.
name: <b>browser</b>
problems:
  - use: formula
    label: valley
    variables: {x: -1.2, y: 1}
    minimize: (1 - x)^2 + 100*(y - x^2)^2
    optimum: 0
  - use: formula
    label: bowl
    variables: {x: 3, y: 1}
    minimize: x^2 + 20*y^2
    optimum: 0
optimizers:
  - {use: lbfgs, label: "<i>a</i> & \"b\""}
  - {use: gd, step: {sweep: [5e-4, 1e-3]}}
repeats: 4
scatter: 0.1
stop: {iterations: 3000}
rank_by: evaluations
