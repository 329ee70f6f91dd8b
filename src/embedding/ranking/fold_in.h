#pragma once

#include <cstdint>
#include <vector>

#include "embedding/ranking/sources.h"

namespace edgestep {

/// Gives a source a query from its edges alone, as training would have given it:
///
///   query = Σ_j weight(j) · embedding(j) / √edges · map
///
/// The map is a ridge regression of trained sources' queries on that sum over their own targets j.
/// It undoes what summing does to the targets' common directions. The mean of a source's peers,
/// which lacks that, had about two thirds of the recall on validation edges.
class FoldIn {
 public:
  /// Fits the map on a sample of the sources of one side. The model must outlive this.
  FoldIn(const LinkModel& model, std::uint8_t side);

  /// Describes sources that have these edges, with weights as their file gave them. `nodes` has
  /// each one's own node, or no_node.
  Sources describe(std::vector<Node> nodes, NodeLists edges) const;

  /// Returns a row for each of a source's arcs out, with what that arc adds to the product of the
  /// source and each of the targets. `rows` must have the embeddings of all those nodes.
  std::vector<float> split(const NodeLists& arcs, Index source, View<const Node> targets,
                           const NodeRows& rows) const;

 private:
  /// Returns the terms of a source's sum, with a row for each of its arcs.
  std::vector<float> terms_of(const NodeLists& arcs, Index source, const NodeRows& rows) const;
  /// Returns a row for each source.
  std::vector<float> sums_of(const NodeLists& arcs) const;
  float scale_of(const float* row) const;
  void apply_map(const float* sum, float* query) const;

  const LinkModel& model_;
  std::uint8_t side_;
  Index dimension_;
  std::vector<float> map_;  ///< [dimension, dimension]
};

}  // namespace edgestep
