#include "embedding/attributes/attribute_map.h"

#include <algorithm>

namespace edgestep {

std::vector<Node> count_edges(const Graph& graph) {
  std::vector<Node> counts(graph.nodes);
  for (const auto [source, target] : graph.edges) {
    if (source == target) continue;
    ++counts[source];
    ++counts[target];
  }
  return counts;
}

double share_if_no_edges(double /*explained*/, Node edges) { return edges == 0 ? 1 : 0; }

/// The attributes count as one and a half edges, which was chosen on held-out edges of three public
/// graphs. They count as fewer if they explain under a fifth of the table.
double share_beside_training(double explained, Node edges) {
  const double worth = 1.5 * std::min(1.0, explained / 0.2);
  return edges == 0 ? 1 : worth / (worth + edges);
}

/// However many neighbours there are, their mean lacks the part that is the node's own.
double share_beside_means(double explained, Node edges) {
  return explained + (1 - explained) * share_beside_training(explained, edges);
}

void place_by_attributes(const Attributes& attributes, const TableMap& map,
                         const std::vector<Node>& edges, AttributeShare share_of,
                         Matrix<float> table) {
  const Matrix<const float> weights =
      as_matrix(view_of(map.weights), attributes.rows.columns, table.columns);
  parallel_each(table.rows, 256, [&](Index node) {
    if (!attributes.covers(node)) return;
    const auto share =
        static_cast<float>(share_of(map.explained.at(attributes.side_of(node)), edges[node]));
    if (share == 0) return;
    for (Index i = 0; i < table.columns; ++i) table(node, i) *= 1 - share;
    attributes.rows.add_product(node, share, weights, table.row(node));
  });
}

}  // namespace edgestep
