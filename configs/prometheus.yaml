# Neutrinos' energies and directions from GraphNeT's layout: a table of hits and a table of the truth,
# joined by event_no. data.files may be the SQLite file, or the folder that has a Parquet folder for each table.
# The network can fit GraphNeT's 50 example events, but needs many more to predict new ones.
data:
  files: [prometheus-events.db]
  graph_ids: total/event_no
  labels: {graph_ids: mc_truth/event_no}
  features: [total/sensor_pos_x, total/sensor_pos_y, total/sensor_pos_z, total/t]
  graph_features: [{formula: log10(node_count)}]
  outputs:
    - name: energy
      targets: [{formula: "log10(`mc_truth/total_energy`)", name: log_energy}]
      loss: log_cosh
    - name: direction
      targets:
        - {formula: "sin(`mc_truth/injection_zenith`) * cos(`mc_truth/injection_azimuth`)", name: x}
        - {formula: "sin(`mc_truth/injection_zenith`) * sin(`mc_truth/injection_azimuth`)", name: y}
        - {formula: "cos(`mc_truth/injection_zenith`)", name: z}
      loss: von_mises_fisher
  keep: [mc_truth/event_no]
  standardise: true
graph: {k: 8, coordinates: [0, 1, 2]}
model:
  kind: edge_conv
  widths: [[32, 32], [64, 64]]
  activation: relu
  pooling: [mean, max]
  head: {widths: [64]}
train: {epochs: 100, batch_size: 8, learning_rate: 0.005, schedule: cosine}
run: {output: runs/prometheus}
