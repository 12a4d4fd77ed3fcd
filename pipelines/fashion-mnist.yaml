# A 784-128-10 network learns Fashion-MNIST's 60,000 images, and is scored on 10,000 others.
problem:
  use: network
  data:
    path: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
    scale: 0.00392156862745098 # 1/255
    hint: get the data with `sudo apt install dataset-fashion-mnist`
  test:
    path: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  layers: [{use: dense, units: 128}, relu, {use: dense, units: 10}]
  loss: softmax
  precision: float32
optimizer: {use: adam, step: 2e-3, batch: 128, schedule: cosine}
stop: {epochs: 8}
