# Goodfellow 4.4: The Karush-Kuhn-Tucker conditions
# The nearest point to (2, 1) on the line x = y and inside the circle is (1, 1). There the gradient
# (-2, 0) is cancelled by 1 times the line's normal (1, -1) and 1/2 times the circle's (2, 2).
# The third constraint is inactive, so its multiplier is 0.
problem:
  use: formula
  variables: {x: 0, y: 0}
  minimize: (x - 2)^2 + (y - 1)^2
  subject_to:
    - x == y
    - x^2 + y^2 <= 2
    - x + y >= -1
optimizer: kkt
