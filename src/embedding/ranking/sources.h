#pragma once

#include <cstdint>
#include <vector>

#include "embedding/ranking/link_model.h"

namespace edgestep {

/// A batch of sources, with all that a ranking needs to know of each. A source need not be a node
/// of the graph, and its edges need not be the graph's.
struct Sources {
  /// Each source's own node, or no_node.
  std::vector<Node> nodes;
  std::vector<std::uint8_t> sides;
  /// The source's own arcs. Only a model that has its structure gives their weights, and the arcs
  /// in, which are none unless the graph has two ways.
  NodeLists out;
  NodeLists in;
  /// A row for each source, as LinkModel::write_query() gives it.
  std::vector<float> queries;
  /// The nodes that may not be listed, in rising order.
  NodeLists ruled_out;

  Index size() const { return std::ssize(nodes); }
  Matrix<const float> query_matrix() const {
    return as_matrix(view_of(queries), size(), std::ssize(queries) / size());
  }

  /// Rules out each source's own node and its targets, and the pairs of `excluded` that start with
  /// its key. Those must be sorted.
  void rule_out(View<const Node> keys = {}, const std::vector<Edge>& excluded = {});
};

/// Describes some of the graph's own nodes. By the cosine their edges play no part.
Sources describe_nodes(const LinkModel& model, RankBy by, View<const Node> nodes);

}  // namespace edgestep
