# The ParticleNet that its authors trained on JetClass's kinematics (Qu, Li and Qian 2022). It only
# evaluates their weights, in weaver's layout, and writes a model.h5. To fine-tune them on your own
# classes, set model.weights.head to new, list those classes, and raise train.epochs.
# The layout weaver turns on graph.pad. For Parquet, whose lists need no offsets, remove data.offsets.
data:
  files: [jets.h5]
  offsets: offsets
  features:
    - {formula: "log(hypot(part_px, part_py)) - 1.7", scale: 0.7, clip: [-5, 5]}
    - {formula: "log(part_energy) - 2", scale: 0.7, clip: [-5, 5]}
    - {formula: "log(hypot(part_px, part_py) / jet_pt) + 4.7", scale: 0.7, clip: [-5, 5]}
    - {formula: "log(part_energy / jet_energy) + 4.7", scale: 0.7, clip: [-5, 5]}
    - {formula: "hypot(part_deta, part_dphi) - 0.2", scale: 4, clip: [-5, 5]}
    - part_deta
    - part_dphi
  max_nodes: {count: 128, by: "hypot(part_px, part_py)"}
  labels: {dataset: label, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
  split: [0, 0, 1]
graph: {k: 16, coordinates: [5, 6], dynamic: true}
model:
  kind: edge_conv
  widths: [[64, 64, 64], [128, 128, 128], [256, 256, 256]]
  activation: relu
  aggregation: mean
  bias: false
  batch_norm: true
  input_norm: true
  shortcut: true
  head: {widths: [256], dropout: 0.1}
  weights: {file: particle_net_kin.npz, layout: weaver}
train:
  epochs: 0
run:
  output: runs/jet_class
