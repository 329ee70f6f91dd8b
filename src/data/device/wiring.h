#pragma once

#include <algorithm>

#include "ops/input/neighbour_operations.h"

namespace edgestep {

/// How a batch's graphs get their first edges.
struct Wiring {
  Index k = 0;  ///< the nearest neighbours to join; 0 for the graphs' own edges
  Index coordinates = 0;
  bool with_self = false;  ///< whether a node is one of its own k
  bool pads = false;       ///< whether neighbours whose features are 0 make up for too few nodes

  /// The neighbours that each node gets, in a graph of this many nodes.
  Index degree(Index nodes) const {
    return pads ? k : std::clamp<Index>(with_self ? nodes : nodes - 1, 0, k);
  }
  Wiring without_padding() const { return {k, coordinates, with_self}; }
  /// Roughly how long one graph's search takes on one core, at the rates of
  /// docs/reference/performance.md.
  double estimate_seconds(Index nodes) const {
    const auto size = static_cast<double>(nodes);
    if (coordinates <= most_exact_coordinates) return size * static_cast<double>(k) * 2e-8;
    return size * size * static_cast<double>(coordinates) * 4e-11;
  }
};

}  // namespace edgestep
