# Goodfellow 6.5.10: Newton's step from Hessian-vector products
# Conjugate gradients solve H d = -g for these 12 variables in at most 12 products, and evaluate no
# Hessian. `newton` takes the same step from the whole matrix.
problem:
  use: formula
  define: {n: 12}
  variables: {z: {size: n, start: 0}}
  minimize: sum(1.5*z[i]^2 - i*z[i] for i in 1..n) - sum(z[i]*z[i+1] for i in 1..n-1)
optimizers: [newton-cg, newton]
stop: {gradient: 1e-9}
