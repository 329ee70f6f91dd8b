#include "data/graph/weighted_lists.h"

#include <numeric>

#include "base/counting_sort.h"
#include "base/large_vectors.h"

namespace edgestep {

WeightedLists::WeightedLists(const Graph& graph, Way way) {
  if (!graph.directed) way = Way::both;
  const Index edges = std::ssize(graph.edges);
  resize_scattered(offsets, graph.nodes + 1);
  resize_scattered(nodes, way == Way::both ? 2 * edges - graph.self_loops() : edges);
  resize_scattered(weights, std::ssize(nodes));
  const double total = std::accumulate(graph.weights.begin(), graph.weights.end(), 0.0);
  const double scale = graph.weights.empty() ? 1 : static_cast<double>(edges) / total;
  counting_sort(
      view_of(offsets),
      [&](const auto& emit) {
        for (Index i = 0; i < edges; ++i) {
          const auto [source, target] = graph.edges[i];
          if (way != Way::in) emit(source, target, i);
          if (way == Way::in || (way == Way::both && source != target)) emit(target, source, i);
        }
      },
      [&](Index position, Node /*node*/, Node neighbour, Index edge) {
        nodes[position] = neighbour;
        weights[position] = static_cast<float>(std::max(1e-6, scale * graph.weight(edge)));
      });
}

std::vector<double> WeightedLists::strengths() const {
  std::vector<double> sums(offsets.size() - 1);
  parallel_each(std::ssize(sums), 4096, [&](Index node) {
    sums[node] =
        std::accumulate(weights.begin() + offsets[node], weights.begin() + offsets[node + 1], 0.0);
  });
  return sums;
}

}  // namespace edgestep
