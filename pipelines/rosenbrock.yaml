# Rosenbrock's valley: a narrow, curved trough with its lowest point at x = y = 1.
# No optimizer is named, so `auto` chooses one and says which.
problem:
  use: formula
  variables: {x: -1.2, y: 1}
  minimize: (1 - x)^2 + 100*(y - x^2)^2
  optimum: 0
