#include "embedding/ranking/routes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.h"
#include "base/random.h"
#include "data/graph/weighted_lists.h"

namespace edgestep {
namespace {

/// Moves the arcs that routes take through a hub to the front of its list, by priority sampling.
/// All hubs draw one number for a target, so that their samples overlap as their neighbours do.
void sample_arcs(WeightedLists& lists, Index hub) {
  struct Arc {
    double priority;
    Node target;
    float weight;
  };
  const RandomStream random{0, RandomUse::hub_arcs};
  const Index first = lists.offsets[hub];
  std::vector<Arc> arcs;
  for (Index i = first; i < lists.offsets[hub + 1]; ++i) {
    const Node target = lists.nodes[i];
    arcs.push_back({unit(random.block(target, 0), 0) / lists.weights[i], target, lists.weights[i]});
  }
  std::ranges::nth_element(arcs, arcs.begin() + RouteArcs::most_arcs, {}, &Arc::priority);
  for (Index i = 0; i < std::ssize(arcs); ++i) {
    lists.nodes[first + i] = arcs[i].target;
    lists.weights[first + i] = arcs[i].weight;
  }
}

}  // namespace

/// Counts, such as plays or messages, span orders of magnitude, so a few edges would decide every
/// signal. Their fourth roots did better on validation edges than they or their square roots.
void soften_weights(View<float> weights) {
  double total = 0;
  for (float& weight : weights) total += weight = std::sqrt(std::sqrt(weight));
  const auto scale = static_cast<float>(static_cast<double>(weights.size) / total);
  for (float& weight : weights) weight *= scale;
}

std::vector<Route> routes_of(const Graph& graph) {
  using enum Route;
  if (!graph.sides.empty()) return {alike, closest, peers};
  if (!graph.directed) return {alike, closest, peers, two_steps, further};
  return {alike, closest, peers, two_steps, further, in, out_in, in_out, in_in};
}

std::string name_of(Route route) {
  constexpr std::array names{"alike", "closest", "peers",  "two steps", "further",
                             "in",    "out-in",  "in-out", "in-in"};
  return names.at(static_cast<std::size_t>(route));
}

RouteArcs::RouteArcs(const Graph& graph, Way way) : roots(graph.nodes), inverse_roots(graph.nodes) {
  WeightedLists all(graph, !graph.has_two_ways() ? WeightedLists::Way::both
                           : way == Way::out     ? WeightedLists::Way::out
                                                 : WeightedLists::Way::in);
  if (!graph.weights.empty()) soften_weights(view_of(all.weights));
  const std::vector<double> degrees = all.strengths();
  parallel_each(graph.nodes, 1024, [&](Index node) {
    roots[node] = degrees[node] > 0 ? static_cast<float>(std::sqrt(degrees[node])) : 1;
    inverse_roots[node] = 1 / roots[node];
    if (all.offsets[node + 1] - all.offsets[node] > most_arcs) sample_arcs(all, node);
  });
  lists = {std::move(all.offsets), std::move(all.nodes), std::move(all.weights)};
}

Index RouteArcs::host_bytes(const Graph& graph) {
  const Index arcs = std::ssize(graph.edges) * (graph.has_two_ways() ? 1 : 2);
  return arcs * bytes_per_list_entry + graph.nodes * Index{sizeof(Index) + 2 * sizeof(float)};
}

}  // namespace edgestep
