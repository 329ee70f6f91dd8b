# GraphNeT's DynEdge (IceCube 2022) on events in WatChMaL's layout, with a head for classes.
# To try it: edgestep generate events -o input.h5
data:
  files: [input.h5]
  offsets: event_hits_index
  features:
    # Each hit's x, y, z, time and charge, in fixed units, as GraphNeT's Detector gives them.
    - {file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.002}
    - {dataset: hit_time, scale: 0.01, shift: -10}
    - {formula: "log10(hit_charge)"}
    # Their means over the event, in the same units, and the event's size.
    - {formula: "graph_mean(position[0])", file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.002}
    - {formula: "graph_mean(position[1])", file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.002}
    - {formula: "graph_mean(position[2])", file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.002}
    - {formula: "graph_mean(hit_time)", scale: 0.01, shift: -10}
    - {formula: "graph_mean(log10(hit_charge))"}
    - {formula: "log10(node_count)"}
  labels: labels
graph: {k: 8, coordinates: [0, 1, 2], dynamic: [0, 1, 2], homophily: [0, 1, 2, 3]}
model:
  kind: edge_conv
  widths: [[128, 256], [336, 256], [336, 256], [336, 256]]
  activation: relu
  aggregation: sum
  concatenate: with_input
  node_widths: [336, 256]
  pooling: [min, max, mean, sum]
  head: {widths: [128]}
train:
  epochs: 30
  batch_size: 32
  learning_rate: 0.001
  schedule: cosine
run:
  output: runs/dyn_edge
