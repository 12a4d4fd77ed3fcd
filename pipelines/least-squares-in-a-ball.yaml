# Least squares inside the unit ball, by all four constrained methods. They agree on the point and
# on the multiplier; compare their iterations and evaluations.
problem:
  use: least-squares
  data: {path: data/ball.csv, target: b}
  constraints: [{use: ball, radius: 1}]
optimizers: [kkt, sqp, lagrangian, projected-gd]
