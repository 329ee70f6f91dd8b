#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "embedding/embeddings.h"
#include "embedding/ranking/routes.h"

namespace edgestep {

/// 1 / the length of an embedding, or 0 if that is 0.
float inverse_length(const float* row, Index dimension);
double dot_product(const float* a, const float* b, Index size);

/// What a ranking goes by.
enum class RankBy {
  cosine,   ///< among the other nodes of the source's side
  product,  ///< among the nodes that it could have a new edge to
  blend     ///< among the same nodes as `product`
};

/// A table that has a row for each node.
enum class NodeTable { embeddings, factors };

/// All that scores pairs of nodes, on the host. The graph and the embeddings must outlive it.
class LinkModel {
 public:
  using RowReader = std::function<void(NodeTable, RowRange, float*)>;

  /// Embeddings without values can be ranked too, if `read_rows` fetches those from their file.
  LinkModel(const Graph& graph, const Embeddings& embeddings, RowReader read_rows = {})
      : graph_(graph), embeddings_(embeddings), read_rows_(std::move(read_rows)) {}

  const Graph& graph() const { return graph_; }
  const Embeddings& embeddings() const { return embeddings_; }

  /// Whether a ranking compares the embeddings' directions alone.
  bool goes_by_cosine(RankBy by) const {
    return by == RankBy::cosine || embeddings_.scoring == Scoring::cosine;
  }
  /// Writes the vector whose product with a target's row is the product of the source and that
  /// target. `own` is the source's row. By the cosine, the target's row must have unit length.
  void write_query(Node source, const float* own, bool by_cosine, float* query) const;
  /// 0 unless the node is on the second of two sides.
  std::uint8_t side_of(Node node) const { return graph_.sides.empty() ? 0 : graph_.sides[node]; }
  /// Whether rows() can give any rows in place.
  bool holds_tables() const { return !embeddings_.values.empty(); }
  /// Some rows of a table, in place or in the buffer.
  Matrix<const float> rows(NodeTable table, RowRange range, std::vector<float>& buffer) const;

  struct Structure {
    std::vector<float> log_degrees;
    std::vector<RouteArcs> arcs;  ///< the arcs out, and then those in if the graph has two ways

    const RouteArcs& out() const { return arcs.front(); }
    const RouteArcs& in() const { return arcs.back(); }
    bool has_no_edges(Node node) const {
      return out().lists.length(node) + in().lists.length(node) == 0;
    }
  };
  /// What a blend needs of the graph. The first call builds it.
  const Structure& structure() const;
  bool has_structure() const { return has_structure_; }

 private:
  const Graph& graph_;
  const Embeddings& embeddings_;
  RowReader read_rows_;
  mutable std::once_flag is_built_;
  mutable std::atomic<bool> has_structure_ = false;
  mutable Structure structure_;
};

/// The rows of some nodes. A table in memory stays whole, and of any other only those are read.
class NodeRows {
 public:
  NodeRows() = default;
  /// The nodes may come in any order, and more than once.
  NodeRows(const LinkModel& model, NodeTable table, std::vector<Node> nodes);

  Matrix<const float> matrix() const {
    return nodes_.empty() ? whole_
                          : as_matrix(view_of(values_), std::ssize(nodes_), whole_.columns);
  }
  Node row_of(Node node) const;
  Node node_of(Node row) const { return nodes_.empty() ? row : nodes_[row]; }
  const float* operator[](Node node) const { return matrix().row(row_of(node)); }

 private:
  Matrix<const float> whole_;  ///< without rows, unless the table is in memory
  std::vector<Node> nodes_;    ///< sorted; empty if the table is in memory
  std::vector<float> values_;
};

}  // namespace edgestep
