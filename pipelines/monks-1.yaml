# MONK's problem 1, pruned without retraining, over 20 seeds. Hassibi and Stork (1993) took this
# 17-3-1 network to 14 weights at a test accuracy of 100%; docs/hessians.md has our figures.
#
# The data are not included. Get monks-1.train and monks-1.test from "MONK's Problems" in the UCI
# Machine Learning Repository. A line there is the class, six attributes and an identifier. Make
# the CSV files, in pipelines/data/monks/, with:
#   for part in train test; do
#     awk 'BEGIN {OFS = ","; print "a1,a2,a3,a4,a5,a6,class"} {print $2,$3,$4,$5,$6,$7,$1}' \
#       monks-1.$part > monks-1-$part.csv
#   done
repeats: 20
problem:
  use: network
  data:
    path: data/monks/monks-1-train.csv
    categorical: [a1, a2, a3, a4, a5, a6]
    hint: >-
      Get "MONK's Problems" from the UCI Machine Learning Repository, and write it as CSV with the
      columns a1,a2,a3,a4,a5,a6,class, as the top of the pipeline shows.
  test: data/monks/monks-1-test.csv
  layers: [{use: dense, units: 3}, sigmoid, {use: dense, units: 1}]
  loss: sigmoid
  l2: 1e-3
optimizer: lbfgs
analyses:
  - {use: prune, method: obs}
  - {use: prune, method: obd}
  - {use: prune, method: magnitude}
