#include "embedding/jobs/point_graph.h"

#include "base/text.h"
#include "data/device/device_edges.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {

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

  const EmbeddingConfig likely = resolve(config, {nodes, nodes * degree});
  const double seconds =
      likely.embedder->cost(likely, nodes, nodes * degree).seconds + wiring.estimate_seconds(nodes);
  Backend& backend = machine.device_for({seconds}, {Operations::neighbours});
  MemoryPlan plan;
  plan.count_on_host(view_of(points.coordinates).bytes() + points.ids.bytes() +
                     nodes * degree * Index{sizeof(Node) + sizeof(Edge)});
  DeviceEdges edges(backend, plan, wiring, {1, nodes, nodes * degree});
  const Buffer<Index> offsets = plan.reserve<Index>("input", 2);
  const Buffer<float> coordinates = plan.reserve<float>("input", nodes, points.dimensions);
  require_memory(plan, config.run, backend, "lower graph.k");
  plan.allocate(backend);
  std::vector<Node> neighbours(nodes * degree);
  const std::vector<Index> one_graph{0, nodes};
  const Groups all{{view_of(one_graph)}, upload(backend, one_graph, offsets)};
  upload(backend, points.coordinates, coordinates);
  backend.download(edges.find(all, coordinates.matrix()).sources, neighbours.data());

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
