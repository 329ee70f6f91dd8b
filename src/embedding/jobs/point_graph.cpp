#include "embedding/jobs/point_graph.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <string_view>

#include "base/parallel.h"
#include "base/text.h"
#include "data/device/device_edges.h"
#include "embedding/neighbours/approximate_search.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// What either search needs to know.
struct PointSearch {
  Machine& machine;
  Backend& backend;
  Matrix<const float> points;
  Wiring wiring;
  MemoryPlan plan;

  Index degree() const { return wiring.degree(points.rows); }
  void allocate() {
    require_memory(plan, machine.run(), backend, "lower graph.k");
    plan.allocate(backend);
  }
};

bool searches_approximately(SearchMode mode, Index points, Index coordinates) {
  // In few coordinates the exact search descends a tree, which is faster than any approximation.
  if (mode == SearchMode::exact || coordinates <= most_exact_coordinates) return false;
  return mode == SearchMode::approximate ||
         ApproximateSearch::is_worth_it(points, points, coordinates);
}

std::vector<Node> find_exact_neighbours(PointSearch search) {
  auto& [machine, backend, points, wiring, plan] = search;
  DeviceEdges edges(backend, plan, wiring, {1, points.rows, points.rows * search.degree()});
  const Buffer<Index> offsets = plan.reserve<Index>("input", 2);
  const Buffer<float> coordinates = plan.reserve<float>("input", points.rows, points.columns);
  search.allocate();
  std::vector<Node> neighbours(points.rows * search.degree());
  const std::vector<Index> one_graph{0, points.rows};
  const Groups all{{view_of(one_graph)}, upload(backend, one_graph, offsets)};
  upload(backend, View<const float>{points.data, points.size()}, coordinates);
  backend.download(edges.find(all, coordinates.matrix()).sources, neighbours.data());
  return neighbours;
}

/// All the points but those that have `most` equal ones before them. Equal points tie, and the
/// first win, so a large heap of them would be compared with itself for nothing.
std::vector<Node> without_surplus_copies(Matrix<const float> points, Index most) {
  const auto bytes_at = [&](Node row) {
    return std::string_view(reinterpret_cast<const char*>(points.row(row)),
                            points.columns * sizeof(float));
  };
  std::vector<std::pair<std::size_t, Node>> hashes(points.rows);
  parallel_each(points.rows, rows_per_task(points.columns), [&](Index i) {
    const auto row = static_cast<Node>(i);
    hashes[row] = {std::hash<std::string_view>()(bytes_at(row)), row};
  });
  tbb::parallel_sort(hashes);
  std::vector<bool> is_surplus(points.rows);
  for (Index i = 1, copies = 0; i < points.rows; ++i) {
    const bool repeats = hashes[i].first == hashes[i - 1].first &&
                         bytes_at(hashes[i].second) == bytes_at(hashes[i - 1].second);
    copies = repeats ? copies + 1 : 0;
    if (copies >= most) is_surplus[hashes[i].second] = true;
  }
  std::vector<Node> kept;
  for (Node row = 0; row < points.rows; ++row) {
    if (!is_surplus[row]) kept.push_back(row);
  }
  return kept;
}

std::vector<Node> find_approximate_neighbours(PointSearch search) {
  auto& [machine, backend, points, wiring, plan] = search;
  const Index others = search.degree() - (wiring.with_self ? 1 : 0);
  NeighbourQuestion question{Nearness::distance, points, points,
                             without_surplus_copies(points, others + 1)};
  question.top = others;
  for (Node point = 0; point < points.rows; ++point) question.ruled_out.push_back({point, point});
  ApproximateSearch approximation(backend, plan, std::move(question));
  search.allocate();
  // Distances are differences of products, which need all of float32's digits.
  const Precision precision = backend.precision();
  backend.set_precision(Precision::float32);
  if (!backend.is_host()) require_agreement(backend, {Operations::rankings});
  const NeighbourAnswer answer = approximation.run();
  backend.set_precision(precision);
  machine.context().note("neighbours: {}", answer.describe());

  std::vector<Node> neighbours;
  neighbours.reserve(points.rows * search.degree());
  for (Node point = 0; point < points.rows; ++point) {
    if (wiring.with_self) neighbours.push_back(point);
    // Only a device that computes nothing leaves a place empty.
    for (const Node other : answer.found.rows_of(point))
      neighbours.push_back(other == no_node ? point : other);
  }
  return neighbours;
}

}  // namespace

NamedGraph build_point_graph(const EmbeddingConfig& config, Machine& machine) {
  const Activity activity(machine.context(), "finding the neighbours");
  Points points = timed(machine.timer(), Stage::read,
                        [&] { return read_points(config.points, machine.context()); });
  const Index nodes = points.ids.size();
  const Wiring wiring{config.points.k, points.dimensions, config.points.with_self};
  const Index degree = wiring.degree(nodes);
  machine.context().note("read {}: {} in {}, each to be joined to {}", config.points.file.string(),
                         count_of(nodes, "point"), count_of(wiring.coordinates, "coordinate"),
                         count_of(degree, "nearest neighbour"));

  const bool approximates = searches_approximately(config.points.search, nodes, points.dimensions);
  const EmbeddingConfig likely = resolve(config, {nodes, nodes * degree});
  const double seconds =
      likely.embedder->cost(likely, nodes, nodes * degree).seconds +
      (approximates ? ApproximateSearch::estimate_seconds(nodes, points.dimensions)
                    : wiring.estimate_seconds(nodes));
  PointSearch search{machine, machine.device_for({seconds}, {Operations::neighbours}),
                     as_matrix(view_of(points.coordinates), nodes, points.dimensions), wiring};
  search.plan.count_on_host(view_of(points.coordinates).bytes() + points.ids.bytes() +
                            nodes * degree * Index{sizeof(Node) + sizeof(Edge)});
  const std::vector<Node> neighbours =
      (approximates ? find_approximate_neighbours : find_exact_neighbours)(std::move(search));

  NamedGraph named{{nodes, config.data.directed}, std::move(points.ids)};
  named.graph.edges.reserve(neighbours.size());
  for (Index i = 0; i < std::ssize(neighbours); ++i) {
    named.graph.edges.push_back({static_cast<Node>(i / degree), neighbours[i]});
  }
  // Mutual neighbours are no duplicates of the user's, so they are not reported as such.
  simplify(named.graph, Duplicates::merge);
  return named;
}

}  // namespace edgestep
