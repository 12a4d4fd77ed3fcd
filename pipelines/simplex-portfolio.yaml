# A portfolio on the simplex: shares of five assets that sum to 1, none of them short, chosen to
# trade risk against return. Each asset has a risk of its own and an exposure to one market.
# The methods agree, and the asset whose return does not pay for its risk gets no share.
problem:
  use: formula
  variables: {bonds: 0.2, utilities: 0.2, industry: 0.2, technology: 0.2, mining: 0.2}
  define:
    gain: 0.03*bonds + 0.05*utilities + 0.07*industry + 0.10*technology + 0.05*mining
    market: 0.1*bonds + 0.5*utilities + 1.0*industry + 1.4*technology + 1.3*mining
    own: (0.04*bonds)^2 + (0.12*utilities)^2 + (0.14*industry)^2 + (0.25*technology)^2 + (0.3*mining)^2
    variance: (0.15*market)^2 + own
  maximize: gain - 1.5*variance
  constraints: [simplex]
optimizers: [projected-gd, lagrangian, kkt]
