# Goodfellow 4.4: The min-max of the Lagrangian
# `lagrangian` minimizes in x and ascends in the multipliers; `kkt` solves for both at once. They
# agree: (x, y) = (1, 1), with multipliers 2/3 and 2/3 on the two active constraints, and 0 on the
# third, which is slack.
problem:
  use: formula
  variables: {x: -1, y: 2}
  minimize: (x - 2)^2 + (y - 1)^2
  subject_to:
    - x^2 <= y
    - x + y <= 2
    - x^2 + y^2 <= 9
optimizers: [lagrangian, kkt]
