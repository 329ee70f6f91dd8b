#include "data/graph/adjacency_lists.h"

#include <algorithm>

#include "base/counting_sort.h"
#include "base/large_vectors.h"

namespace edgestep {

AdjacencyLists::AdjacencyLists(const Graph& graph, Way way) {
  if (!graph.directed) way = Way::both;
  resize_scattered(offsets_, graph.nodes + 1);
  resize_scattered(counts_, graph.nodes);
  resize_scattered(nodes_, (way == Way::both ? 2 : 1) * std::ssize(graph.edges));
  counting_sort(
      view_of(offsets_),
      [&](const auto& emit) {
        for (const Edge edge : graph.edges) {
          if (edge.source == edge.target) continue;
          if (way != Way::in) emit(edge.source, edge.target);
          if (way != Way::out) emit(edge.target, edge.source);
        }
      },
      [&](Index position, Node /*node*/, Node neighbour) { nodes_[position] = neighbour; });
  // A directed graph lists a node's neighbours in two sorted lists, and a reciprocal one in both.
  parallel_each(graph.nodes, 1024, [&](Index node) {
    const auto begin = nodes_.begin() + offsets_[node];
    const auto end = nodes_.begin() + offsets_[node + 1];
    if (graph.directed && way == Way::both) std::sort(begin, end);
    counts_[node] = static_cast<Node>(std::unique(begin, end) - begin);
  });
}

}  // namespace edgestep
