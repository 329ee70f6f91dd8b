#pragma once

#include "data/graph/adjacency_lists.h"

namespace edgestep {

/// Each node's arcs on the host, self loops included. With Way::both, the two directions of a
/// reciprocal edge are two arcs.
struct WeightedLists {
  using Way = AdjacencyLists::Way;

  WeightedLists(const Graph& graph, Way way);

  /// Each node's sum of weights.
  std::vector<double> strengths() const;

  std::vector<Index> offsets;
  std::vector<Node> nodes;
  /// Over the mean weight of an edge, so that their unit does not matter, and at least 1e-6.
  std::vector<float> weights;
};

}  // namespace edgestep
