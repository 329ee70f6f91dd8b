# Predicts a molecule's atomisation energy, in kcal/mol, from its atoms: QM7 (Blum and Reymond 2009;
# Rupp et al. 2012), with `element` and `position` for each atom. Name your file in data.files.
data:
  files: [qm7.h5]
  offsets: offsets
  features:
    - {dataset: position, centre: true}
    - {dataset: element, one_hot: true}
  targets: [energy]
graph: {k: 4, coordinates: [0, 1, 2]}
model:
  kind: edge_conv
  widths: [[64, 64], [64, 64]]
  activation: relu
  aggregation: mean
  pooling: sum  # An energy is a sum over atoms.
train:
  epochs: 30
  batch_size: 32
  learning_rate: 0.003
  schedule: cosine
run:
  output: runs/molecules
