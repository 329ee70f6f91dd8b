#include "data/device/device_edges.h"

namespace edgestep {

DeviceEdges::DeviceEdges(Backend& backend, MemoryPlan& plan, const Wiring& wiring,
                         const BatchShape& capacity)
    : backend_(backend),
      wiring_(wiring),
      offsets_(plan.reserve<Index>("edges", capacity.nodes + 1)),
      sources_(plan.reserve<Node>("edges", capacity.edges)) {
  if (wiring.k == 0) return;
  first_edges_ = plan.reserve<Index>("edges", capacity.graphs + 1);
  order_ = plan.reserve<Node>("edges", capacity.nodes);
  scratch_ = plan.reserve_scratch(backend.knn_scratch_bytes(capacity, wiring.coordinates));
}

Neighbours DeviceEdges::load(const NetworkInput& input) {
  if (wiring_.k > 0) return find(input.nodes, input.coordinates);
  const StageRange range(backend_, Stage::input);
  const GraphBatch& batch = input.batch;
  by_centre_ = {{view_of(batch.edge_offsets)}, upload(backend_, batch.edge_offsets, offsets_)};
  return {.graph_offsets = input.nodes.device,
          .offsets = by_centre_.device,
          .sources = upload(backend_, batch.sources, sources_),
          .largest_graph = input.nodes.largest()};
}

Neighbours DeviceEdges::find(const Groups& nodes, Matrix<const float> points) {
  const StageRange range(backend_, Stage::knn);
  std::vector<Index>& first_edges = host_first_edges_;
  first_edges.assign(1, 0);
  for (Index graph = 0; graph < nodes.count(); ++graph) {
    const Index size = nodes.host[graph + 1] - nodes.host[graph];
    first_edges.push_back(first_edges.back() + size * wiring_.degree(size));
  }
  const View<Index> offsets = offsets_.view().part(0, points.rows + 1);
  backend_.list_offsets({upload(backend_, first_edges, first_edges_), nodes.device}, offsets);
  by_centre_ = {{view_of(first_edges), nodes.host.starts}, offsets};

  const Index largest = nodes.largest();
  const Neighbours neighbours{nodes.device,
                              offsets,
                              sources_.view().part(0, first_edges.back()),
                              order_.view().part(0, points.rows),
                              wiring_.with_self,
                              largest,
                              wiring_.degree(largest)};
  if (points.rows > 0) backend_.knn(points, neighbours, scratch_.get());
  return neighbours;
}

DynamicEdges::DynamicEdges(Backend& backend, MemoryPlan& plan, const BatchShape& capacity,
                           std::vector<Index> channels, Precision precision)
    : backend_(backend),
      channels_(std::move(channels)),
      sources_(plan.reserve<Node>("edges", capacity.edges)),
      order_(plan.reserve<Node>("edges", capacity.nodes)),
      points_(plan.reserve<float>(
          "edges", are_consecutive() && precision != Precision::bfloat16 ? 0 : capacity.nodes,
          std::ssize(channels_))),
      scratch_(plan.reserve_scratch(backend.knn_scratch_bytes(capacity, std::ssize(channels_)))) {}

bool DynamicEdges::are_consecutive() const {
  const auto skips = [](Index channel, Index next) { return next != channel + 1; };
  return std::adjacent_find(channels_.begin(), channels_.end(), skips) == channels_.end();
}

Matrix<const float> DynamicEdges::points_of(ConstMixed input) const {
  const Index count = std::ssize(channels_);
  if (points_.view().empty()) return input.with_columns(channels_.front(), count).as<float>();
  const Matrix<float> points = points_.matrix().top(input.rows);
  const Index step = are_consecutive() ? count : 1;
  for (Index i = 0; i < count; i += step)
    backend_.copy(input.with_columns(channels_[i], step), points.with_columns(i, step));
  return points;
}

Neighbours DynamicEdges::find(Neighbours first, ConstMixed input) const {
  const StageRange range(backend_, Stage::knn);
  first.sources.data = sources_.view().data;
  first.order.data = order_.view().data;
  const Matrix<const float> points = points_of(input);
  if (points.rows > 0) backend_.knn(points, first, scratch_.get());
  return first;
}

}  // namespace edgestep
