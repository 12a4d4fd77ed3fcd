# Goodfellow 4.3.1: Newton's method
# Near a minimum each step squares the error: in the report, the digits double at every iteration.
# On `saddle` the textbook step x <- x - H^-1 g lands on the saddle at (0, 0) and stalls. The
# safeguarded one follows the negative curvature down to f = -1.
# exits with 1
problems:
  - {use: formula, label: convex, variables: {x: 0.5}, minimize: x - log(x), optimum: 1}
  - use: formula
    label: saddle
    variables: {x: 1, y: 0}
    minimize: x^2 + y^4 - 2*y^2
    optimum: -1
optimizers:
  - {use: newton, label: textbook, safeguard: false}
  - {use: newton, label: safeguarded}
