# DGCNN (Wang et al. 2019) for semantic segmentation, on blocks of rooms in the layout of S3DIS: `data`
# has nine features for each point, and `label` its class. Name your files in data.files.
# The network is the original one, but for biases in the head. The training follows dgcnn.yaml.
data:
  files: [rooms.h5]
  features: [data]
  labels: label
  per_node: true
graph: {k: 20, self: true, coordinates: [6, 7, 8], dynamic: true}
model:
  kind: edge_conv
  widths: [[64, 64], [64, 64], [64]]
  activation: leaky_relu
  negative_slope: 0.2
  bias: false
  batch_norm: true
  concatenate: true
  node_widths: [1024]
  node_context: beside_layers
  pooling: max
  head: {widths: [512, 256], batch_norm: true, dropout: [0, 0.5]}
train:
  epochs: 100
  batch_size: 32
  optimiser: sgd
  learning_rate: 0.1
  momentum: 0.9
  weight_decay: 0.0001
  schedule: cosine
  label_smoothing: 0.2
run:
  output: runs/dgcnn_segmentation
