# Labels each point of a shape with its part, as in ShapeNet Parts (Yi et al. 2016). The file has
# `position`, `normal` and `part` for each point. Name yours in data.files.
data:
  files: [cap_parts.h5]
  offsets: offsets
  closing_offset: true
  features: [{dataset: position, centre: true}, normal]
  standardise: true
  labels: part
  per_node: true
graph: {k: 16, coordinates: [0, 1, 2]}
model:
  kind: edge_conv
  widths: [[32], [32], [64]]
  activation: relu
  concatenate: true
  node_context: true
  pooling: max
  head: {widths: [64]}
train:
  epochs: 40
  batch_size: 2
  learning_rate: 0.002
  schedule: cosine
run:
  output: runs/parts
