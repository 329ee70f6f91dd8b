#include "embedding/ranking/route_walker.h"

#include <cmath>

#include "base/parallel.h"

namespace edgestep {

RouteWalker::RouteWalker(Backend& backend, MemoryPlan& plan, const Graph& graph, Index most_sources)
    : backend_(backend),
      width_(std::min(kept, graph.nodes)),
      scratch_(plan.reserve_scratch(backend.propagate_scratch_bytes(graph.nodes, most_sources))) {
  const Index ways = graph.has_two_ways() ? 2 : 1;
  const Index arcs = 2 * std::ssize(graph.edges) / ways;
  for (Index way = 0; way < ways; ++way) {
    ways_.push_back({{backend, plan, "graph", graph.nodes + 1},
                     {backend, plan, "graph", arcs},
                     {backend, plan, "graph", arcs},
                     {backend, plan, "graph", graph.nodes}});
  }
  for (const std::string& route : routes_of(graph)) {
    ends_.push_back({route});
    for (std::size_t steps = 0; steps <= route.size(); ++steps) {
      if (reached_.contains(route.substr(0, steps))) continue;
      const Index width = steps == 0 ? 1 : width_;
      reached_[route.substr(0, steps)] = {plan.reserve<Node>("walks", most_sources, width),
                                          plan.reserve<float>("walks", most_sources, width)};
    }
  }
  const Index entries = ways * (arcs + 2 * graph.nodes) + std::ssize(ends_) * most_sources * width_;
  plan.count_on_host(entries * Index{sizeof(Node) + sizeof(float)});
}

void RouteWalker::start(const std::vector<RouteArcs>& arcs) {
  for (std::size_t i = 0; i < ways_.size(); ++i) {
    Way& way = ways_[i];
    way.step = {{way.offsets.show(arcs[i].offsets), way.targets.show(arcs[i].targets),
                 way.values.show(arcs[i].values)},
                way.departures.show(arcs[i].departures)};
    way.arrivals = view_of(arcs[i].arrivals);
  }
}

void RouteWalker::walk(View<const Node> sources) {
  const View<const Node> starts = upload(backend_, sources, reached_.at("").nodes);
  upload(backend_, std::vector<float>(sources.size, 1), reached_.at("").scores);
  // The map has each route after its own start.
  for (const auto& [route, reached] : reached_) {
    if (route.empty()) continue;
    // The first two steps divide only by the degree that they arrive at, and do not turn back to
    // the source. That did best on held-out training edges.
    WalkStep step = last_way(route).step;
    if (route.size() <= 2) step.departures = {};
    if (route.size() == 2) step.avoided = starts;
    const Rankings from = reached_.at(route.substr(0, route.size() - 1)).of(sources.size);
    backend_.propagate(step, from.first(std::min(carried, from.nodes.columns)),
                       reached.of(sources.size), scratch_.get());
  }
  for (Ends& ends : ends_) read_signals(ends, sources.size);
}

void RouteWalker::read_signals(Ends& ends, Index sources) {
  ends.nodes.resize(sources * width_);
  ends.signals.resize(sources * width_);
  const Rankings host{as_matrix(view_of(ends.nodes), sources, width_),
                      as_matrix(view_of(ends.signals), sources, width_)};
  const Rankings reached = reached_.at(ends.route).of(sources);
  backend_.download(reached.nodes, host.nodes);
  backend_.download<float>(reached.scores, host.scores);

  const View<const float> arrivals = last_way(ends.route).arrivals;
  parallel_each(sources, 16, [&](Index source) {
    const Node* const nodes = host.nodes.row(source);
    const View<float> signals{host.scores.row(source),
                              std::find(nodes, nodes + width_, no_node) - nodes};
    float largest = 0;
    for (Index i = 0; i < signals.size; ++i)
      largest = std::max(largest, signals[i] *= arrivals[nodes[i]]);
    for (float& signal : signals) signal = std::log(1 + 100 * signal / largest);
  });
}

}  // namespace edgestep
