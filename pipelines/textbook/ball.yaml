# Goodfellow 4.5: Linear least squares in a ball
# With x'x <= r^2, the solution is x = (A'A + 2 l I)^-1 A'b. In the unit ball the constraint is
# active: l > 0 is just large enough to make |x| = 1. The ball of radius 5 holds the unconstrained
# solution, so l = 0.
problem:
  use: least-squares
  data: {path: ../data/ball.csv, target: b}
  constraints: [{use: ball, radius: {sweep: [1, 5]}}]
optimizer: kkt
