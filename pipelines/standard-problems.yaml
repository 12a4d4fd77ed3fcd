# A family of standard test problems, for trying optimizers on. Add your own to the list.
problems:
  - {include: problems/standard.yaml}
optimizers: [bfgs, lbfgs, newton, trust-region]
