# Six methods on eight classic test functions, each from five scattered starts. With several
# problems, the report opens with performance and data profiles.
problems:
  - use: formula
    label: Rosenbrock
    variables: {x: -1.2, y: 1}
    minimize: (1 - x)^2 + 100*(y - x^2)^2
    optimum: 0
  - use: formula
    label: Beale
    variables: {x: 1, y: 0.8}
    minimize: (1.5 - x + x*y)^2 + (2.25 - x + x*y^2)^2 + (2.625 - x + x*y^3)^2
    optimum: 0
  - use: formula
    label: Himmelblau
    variables: {x: -0.5, y: 0.5}
    minimize: (x^2 + y - 11)^2 + (x + y^2 - 7)^2
    optimum: 0
  - use: formula
    label: Powell singular
    variables: {a: 3, b: -1, c: 0, d: 1}
    minimize: (a + 10*b)^2 + 5*(c - d)^2 + (b - 2*c)^4 + 10*(a - d)^4
    optimum: 0
  - use: formula
    label: Wood
    variables: {a: -3, b: -1, c: -3, d: -1}
    minimize: >
      100*(b - a^2)^2 + (1 - a)^2 + 90*(d - c^2)^2 + (1 - c)^2 + 10*(b + d - 2)^2 + (b - d)^2/10
    optimum: 0
  - use: formula
    label: Zakharov
    variables: {z: {size: 10, start: 0.5}}
    define: {s: "sum(i*z[i]/2 for i in 1..10)"}
    minimize: sum(z[i]^2 for i in 1..10) + s^2 + s^4
    optimum: 0
  - use: formula
    label: Trid
    variables: {z: {size: 20, start: 1}}
    minimize: sum((z[i] - 1)^2 for i in 1..20) - sum(z[i]*z[i-1] for i in 2..20)
    optimum: -1520 # -n (n + 4) (n - 1) / 6
  - use: formula
    label: stretched bowl
    variables: {z: {size: 30, start: 1}}
    minimize: sum(i^2*z[i]^2 for i in 1..30)
    optimum: 0
optimizers: [{use: gd, step: search}, cg, bfgs, lbfgs, newton-cg, trust-region]
repeats: 5
scatter: 0.1
stop: {gradient: 1e-5, evaluations: 20000}
rank_by: seconds # or a counter, such as gradient
