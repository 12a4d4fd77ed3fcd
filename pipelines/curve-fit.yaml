# A curve fit with standard errors. The data is 5 exp(-0.3 t) + 1, plus noise of deviation 0.05.
problem:
  use: fit
  data: data/decay.csv
  variables: {a: 1, k: 0.1, c: 0}
  model: y = a*exp(-k*t) + c
