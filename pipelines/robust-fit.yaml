# A line through data with outliers. The data is 1 + 2t plus noise of deviation 0.2, with every
# seventh row 8 too high. Least squares is pulled upwards; the Huber and Cauchy losses much less.
problems:
  - &line
    use: fit
    label: squared
    data: data/outliers.csv
    variables: {a: 0, b: 0}
    model: y = a + b*t
  - {<<: *line, label: huber, loss: huber, loss_scale: 0.4}
  - {<<: *line, label: cauchy, loss: cauchy, loss_scale: 0.4}
