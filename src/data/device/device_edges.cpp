#include "data/device/device_edges.h"

#include <utility>

namespace edgestep {
namespace {

Index search_scratch_bytes(Backend& backend, const BatchShape& capacity, Index coordinates,
                           bool pads) {
  return backend.knn_scratch_bytes(capacity, coordinates) +
         round_up(pads ? capacity.edges * Index{sizeof(Node)} : 0, Scratch::alignment);
}

/// Fills the lists with the points' nearest neighbours, and then with any padding.
void search_nearest(Backend& backend, Matrix<const float> points, const Neighbours& neighbours,
                    Scratch scratch) {
  if (points.rows == 0) return;
  if (!neighbours.is_padded()) return backend.knn(points, neighbours, scratch);
  Neighbours unpadded = neighbours;
  unpadded.offsets = std::exchange(unpadded.unpadded_offsets, {});
  unpadded.sources = scratch.take<Node>(neighbours.sources.size);
  unpadded.largest_degree =
      Wiring{.k = neighbours.largest_degree, .with_self = neighbours.with_self}.degree(
          neighbours.largest_graph);
  backend.knn(points, unpadded, scratch);
  backend.pad_neighbours(unpadded.sources, neighbours);
}

}  // namespace

DeviceEdges::Lists::Lists(MemoryPlan& plan, const BatchShape& capacity)
    : first_edges(plan.reserve<Index>("edges", capacity.graphs + 1)),
      offsets(plan.reserve<Index>("edges", capacity.nodes + 1)) {}

Groups DeviceEdges::Lists::lay_out(Backend& backend, const Groups& nodes, const Wiring& wiring) {
  host_first_edges.assign(1, 0);
  for (Index graph = 0; graph < nodes.count(); ++graph) {
    const Index size = nodes.host[graph + 1] - nodes.host[graph];
    host_first_edges.push_back(host_first_edges.back() + size * wiring.degree(size));
  }
  const View<Index> listed = offsets.view().part(0, nodes.rows() + 1);
  backend.list_offsets({upload(backend, host_first_edges, first_edges), nodes.device}, listed);
  return {{view_of(host_first_edges), nodes.host.starts}, listed};
}

DeviceEdges::DeviceEdges(Backend& backend, MemoryPlan& plan, const Wiring& wiring,
                         const BatchShape& capacity)
    : backend_(backend), wiring_(wiring), sources_(plan.reserve<Node>("edges", capacity.edges)) {
  if (wiring.k == 0) {
    stored_offsets_ = plan.reserve<Index>("edges", capacity.nodes + 1);
    return;
  }
  unpadded_ = {plan, capacity};
  if (wiring.pads) padded_ = {plan, capacity};
  order_ = plan.reserve<Node>("edges", capacity.nodes);
  scratch_ = plan.reserve_scratch(
      search_scratch_bytes(backend, capacity, wiring.coordinates, wiring.pads));
}

Neighbours DeviceEdges::load(const NetworkInput& input) {
  if (wiring_.k > 0) return find(input.nodes, input.coordinates);
  const StageRange range(backend_, Stage::input);
  const GraphBatch& batch = input.batch;
  by_centre_ = {{view_of(batch.edge_offsets)},
                upload(backend_, batch.edge_offsets, stored_offsets_)};
  return {.graph_offsets = input.nodes.device,
          .offsets = by_centre_.device,
          .sources = upload(backend_, batch.sources, sources_),
          .largest_graph = input.nodes.largest()};
}

Neighbours DeviceEdges::find(const Groups& nodes, Matrix<const float> points) {
  const StageRange range(backend_, Stage::knn);
  by_centre_ = unpadded_.lay_out(backend_, nodes, wiring_.without_padding());
  View<const Index> unpadded_offsets;
  if (wiring_.pads && by_centre_.rows() < nodes.rows() * wiring_.k)
    unpadded_offsets = std::exchange(by_centre_, padded_.lay_out(backend_, nodes, wiring_)).device;

  const Index largest = nodes.largest();
  const Neighbours neighbours{nodes.device,
                              by_centre_.device,
                              sources_.view().part(0, by_centre_.rows()),
                              order_.view().part(0, points.rows),
                              wiring_.with_self,
                              largest,
                              wiring_.degree(largest),
                              unpadded_offsets};
  search_nearest(backend_, points, neighbours, scratch_.get());
  return neighbours;
}

DynamicEdges::DynamicEdges(Backend& backend, MemoryPlan& plan, const BatchShape& capacity,
                           std::vector<Index> channels, Precision precision, bool pads)
    : backend_(backend),
      channels_(std::move(channels)),
      sources_(plan.reserve<Node>("edges", capacity.edges)),
      order_(plan.reserve<Node>("edges", capacity.nodes)),
      points_(plan.reserve<float>(
          "edges", are_consecutive() && precision != Precision::bfloat16 ? 0 : capacity.nodes,
          std::ssize(channels_))),
      scratch_(plan.reserve_scratch(
          search_scratch_bytes(backend, capacity, std::ssize(channels_), pads))) {}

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
  search_nearest(backend_, points_of(input), first, scratch_.get());
  return first;
}

}  // namespace edgestep
