# Goodfellow 4.3: Gradient descent
# The Hessian's eigenvalues are 1 and 9, so the condition number is k = 9. The best fixed step,
# 2/(1 + 9) = 0.2, shrinks the error by (k - 1)/(k + 1) = 0.8 a step, and f by 0.64: after 40 steps,
# f = 9 * 0.64^40 = 1.6e-7. A shorter step crawls along x, a longer one bounces across y, and
# beyond 2/9 the bounces grow.
problem:
  use: formula
  variables: {x: 3, y: 1}
  minimize: (x^2 + 9*y^2)/2
  optimum: 0
optimizer: {use: gd, step: {sweep: [0.05, 0.1, 0.2, 0.22, 0.225]}}
stop: {iterations: 40}
rank_by: objective
