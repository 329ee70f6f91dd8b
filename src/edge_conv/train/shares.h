#pragma once

#include "runtime/ranks.h"

namespace edgestep {

/// This rank's consecutive part of some graphs, balanced by `nodes_of(graph)`. It has at most the
/// mean share of the nodes and graphs together, and one graph more; it may be empty.
template <class NodesOf>
RowRange balanced_share(const Ranks& ranks, View<const Index> graphs, const NodesOf& nodes_of) {
  if (ranks.size() == 1) return {0, graphs.size};
  Index total = 0;
  for (const Index graph : graphs) total += nodes_of(graph) + 1;
  RowRange share;
  Index before = 0;
  for (const Index graph : graphs) {
    const Index weight = nodes_of(graph) + 1;
    const Index owner = ranks.size() * (2 * before + weight) / (2 * total);
    share.first += owner < ranks.place().rank ? 1 : 0;
    share.count += owner == ranks.place().rank ? 1 : 0;
    before += weight;
  }
  return share;
}

}  // namespace edgestep
