# DynEdge (IceCube 2022) regresses the logarithm of an event's energy, with its log-cosh loss. It
# reads the events that tools/quickstart generates. It leaves out the event's statistics and the
# concatenated input, which dyn_edge.yaml has.
data:
  files: [../runs/data/events.h5]
  offsets: event_hits_index
  features:
    - {file: ../runs/data/geometry.npz, dataset: position, rows: hit_pmt, scale: 0.01}
    - {formula: log10(hit_charge)}
    - hit_time
  targets:
    - {formula: log10(energies), name: log_energy}
  keep: [energies]
  standardise: true
graph: {k: 8, coordinates: [0, 1, 2], dynamic: [0, 1, 2]}
model:
  kind: edge_conv
  widths: [[128, 256], [336, 256], [336, 256], [336, 256]]
  activation: relu
  aggregation: sum
  concatenate: true
  node_widths: [336, 256]
  pooling: [min, max, mean, sum]
  head: {widths: [128]}
train:
  loss: log_cosh
  epochs: 5
  batch_size: 8
  learning_rate: 0.0002
  schedule: cosine
run:
  output: ../runs/energy
