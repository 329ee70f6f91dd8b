#include "data/graph_sets/graph_set.h"

namespace edgestep {

void GraphSet::read(View<const Index> graphs, GraphBatch& batch) const {
  batch.graphs.assign(graphs.begin(), graphs.end());
  batch.graph_offsets.resize(1);
  for (const Index graph : graphs) batch.graph_offsets.push_back(batch.nodes() + nodes(graph));
  if (const Index bytes = batch.nodes() * mapping().node_bytes(); bytes > std::ssize(batch.bytes)) {
    batch.bytes = std::vector<std::byte>();  // Growing it would hold the old and the new at once.
    batch.bytes.resize(bytes);
  }
  batch.edge_offsets.resize(1);
  batch.sources.clear();
  batch.graph_features.clear();
  fill(batch);
}

}  // namespace edgestep
