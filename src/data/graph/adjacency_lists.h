#pragma once

#include "base/view.h"
#include "data/graph/graph.h"

namespace edgestep {

/// Each node's neighbours on the host, distinct and in order, without weights or self loops.
class AdjacencyLists {
 public:
  /// Which arcs of a directed graph count.
  enum class Way { out, in, both };

  AdjacencyLists(const Graph& graph, Way way);

  View<const Node> operator[](Index node) const {
    return view_of(nodes_).part(offsets_[node], counts_[node]);
  }

 private:
  std::vector<Index> offsets_;
  std::vector<Node> counts_;
  std::vector<Node> nodes_;
};

}  // namespace edgestep
