#include "embedding/embedders/watch_your_step/objective.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/counting_sort.h"
#include "base/large_vectors.h"

namespace edgestep {
namespace {

/// Out-strength over the mean edge weight, so that the weights' unit does not matter.
std::vector<double> degrees_of(const Graph& graph) {
  const double mean = graph.weights.empty()
                          ? 1
                          : std::accumulate(graph.weights.begin(), graph.weights.end(), 0.0) /
                                static_cast<double>(graph.edges.size());
  std::vector<double> degrees;
  resize_scattered(degrees, graph.nodes);
  using Arc = std::tuple<Node, float>;
  visit_by_row<Arc>(
      view_of(degrees),
      [&](const auto& emit) {
        graph.for_each_arc([&](Node source, Node, float weight) { emit(source, weight); });
      },
      [&](View<const Arc> arcs) {
        for (const auto& [source, weight] : arcs) degrees[source] += weight / mean;
      });
  return degrees;
}

}  // namespace

std::array<Index, 2> candidates_by_side(const Graph& graph) {
  if (graph.sides.empty()) return {graph.nodes, graph.nodes};
  const Index second = std::count(graph.sides.begin(), graph.sides.end(), 1);
  return {second, graph.nodes - second};
}

LossWeights weigh_loss(const Graph& graph, const ObjectiveSettings& objective, Index hops) {
  LossWeights weights{degrees_of(graph)};
  if (objective.kind == Objective::stellargraph) {
    for (double& weight : weights.positive) weight = weight > 0 ? objective.positive_weight : 0;
    weights.penalty.fixed = objective.attention_penalty;
    return weights;
  }

  // w(u) = positive_weight · n · deg(u), and the loss is divided by n². In a bipartite graph n²
  // stands for the pairs that cross sides, which keeps positives and negatives in the same balance.
  const auto candidates = candidates_by_side(graph);
  const auto pairs =
      static_cast<double>(candidates[0] * candidates[1] * (graph.sides.empty() ? 1 : 2));
  weights.negative = 1 / pairs;
  for (double& weight : weights.positive) {
    weight *= objective.positive_weight / static_cast<double>(graph.nodes);
  }
  (objective.kind == Objective::balanced ? weights.penalty.relative : weights.penalty.fixed) =
      objective.attention_penalty / static_cast<double>(hops);
  return weights;
}

}  // namespace edgestep
