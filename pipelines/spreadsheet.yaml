# A table as a spreadsheet saves it: a title, semicolons, decimal commas, an identifier, categories
# and empty cells. Its form needs no option; only the meaning of its columns does.
problem:
  use: network
  data:
    path: data/parcels.csv
    target: late
    drop: [parcel]
    categorical: [depot] # numbers that name something; `service` is text, and needs no mention
    missing: mean
    standardize: true
  test: 0.25
  layers: [{use: dense, units: 1}]
  loss: sigmoid
  l2: 0.01
