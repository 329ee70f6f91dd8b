# Tells rings, discs and tracks apart in small generated events. tools/quickstart makes them with:
#   edgestep generate events -o runs/data/events.h5 --events 900 --min-hits 100 --max-hits 200
data:
  files: [../runs/data/events.h5]
  offsets: event_hits_index
  features:
    - {file: ../runs/data/geometry.npz, dataset: position, rows: hit_pmt}
    - hit_charge
  labels: {dataset: labels, map: {0: rings, 1: discs, 2: tracks}}
graph:
  k: 16
  coordinates: [0, 1, 2]
model:
  kind: edge_conv  # With no widths, edgestep chooses the network, the scaling and the training.
train:
  epochs: 20
run:
  output: ../runs/events
