# Bishop 5.4.3: Optimal Brain Surgeon, the sequential inverse's purpose
# A polynomial is linear in its coefficients, so the surgeon's quadratic model is exact: it removes
# the best three, and lands on the least-squares fit of the rest. Retraining after it (the second
# table) gains nothing. Zeroing three by size or by the diagonal alone wrecks the fit.
problem:
  use: fit
  data: ../data/noisy-sine.csv
  variables: {c: {size: 6, start: 0}}
  model: y = c[1] + c[2]*(t+1) + c[3]*(t+1)^2 + c[4]*(t+1)^3 + c[5]*(t+1)^4 + c[6]*(t+1)^5
analyses:
  - {use: prune, method: obs, weights: 3}
  - {use: prune, method: obs, weights: 3, retrain: newton}
  - {use: prune, method: obd, weights: 3}
  - {use: prune, method: magnitude, weights: 3}
