# Bishop 5.4.3: The sequential inverse
# One pass over the vectors (30, 10), (10, 20) and (20, -10) builds (sum of b b' + alpha I)^-1, which
# tends to [[0.0008, -0.0004], [-0.0004, 0.00186667]]. In theory alpha hardly matters. In floating
# point the rank-one update (5.89) cancels terms of size 1 / alpha, and fails as alpha shrinks; the
# triangular form only improves.
problem: {use: least-squares, data: ../data/three-vectors.csv}
analyses:
  - use: hessian
    inverse: true
    estimator:
      - {use: sequential-inverse, alpha: 1e-2, form: rank-one, label: rank-one 1e-2}
      - {use: sequential-inverse, alpha: 1e-8, form: rank-one, label: rank-one 1e-8}
      - {use: sequential-inverse, alpha: 1e-14, form: rank-one, label: rank-one 1e-14}
      - {use: sequential-inverse, alpha: 1e-2, label: triangular 1e-2}
      - {use: sequential-inverse, alpha: 1e-8, label: triangular 1e-8}
      - {use: sequential-inverse, alpha: 1e-14, label: triangular 1e-14}
