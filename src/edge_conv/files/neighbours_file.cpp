#include "edge_conv/files/neighbours_file.h"

namespace edgestep {
namespace {

constexpr Index neighbours_version = 1;

}  // namespace

NeighboursFile::NeighboursFile(const std::filesystem::path& file, const StoredGraphs& set,
                               const std::function<Index(Index)>& degree)
    : set_(set), writer_(file, "edgestep neighbours", neighbours_version) {
  for (Index graph = 0; graph < set.size(); ++graph)
    offsets_.push_back(edges() + set.nodes(graph) * degree(set.nodes(graph)));
  writer_.set_attribute("k", set.resolved().k);
  writer_.write("edge_offsets", offsets_);
  edge_index_ = &writer_.create<Index>("edge_index", {2, edges()}, {1, 0});
}

void NeighboursFile::add(const GraphBatch& batch, const std::vector<Node>& sources) {
  const Index count = std::ssize(sources);
  ends_.resize(2 * count);
  Index edge = 0;
  for (Index place = 0; place < batch.size(); ++place) {
    const Index graph = batch.graphs[place];
    const Index nodes = set_.nodes(graph);
    const Index degree = nodes > 0 ? (offsets_[graph + 1] - offsets_[graph]) / nodes : 0;
    const Index first = set_.origin(graph).first_node;
    for (Index centre = first; centre < first + nodes; ++centre) {
      for (const Index end = edge + degree; edge < end; ++edge) {
        ends_[edge] = first + sources[edge] - batch.graph_offsets[place];
        ends_[count + edge] = centre;
      }
    }
  }
  edge_index_->append(ends_.data(), count);
}

}  // namespace edgestep
