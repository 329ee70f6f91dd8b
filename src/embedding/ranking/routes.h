// A route is a kind of short walk, such as two steps along the edges. How much of a source's walks
// by a route end at a node is one of that pair's signals. Stored blends depend on all of this.
#pragma once

#include <string>
#include <vector>

#include "data/graph/graph.h"

namespace edgestep {

/// A letter for each step: o along an edge, and i against it. A graph that is undirected or
/// bipartite is walked both ways, and has only o.
std::vector<std::string> routes_of(const Graph& graph);

/// The arcs of one letter. A step from u to v counts weight / √(degree of u · degree of v), where a
/// degree is the sum of the weights that lead that way.
struct RouteArcs {
  /// A hub keeps this many, drawn in proportion to their weights, which bounds a step's work.
  static constexpr Index most_arcs = 1024;

  RouteArcs(const Graph& graph, char letter);

  std::vector<Index> offsets;
  std::vector<Node> targets;
  std::vector<float> values;      ///< weight / √(degree of v)
  std::vector<float> departures;  ///< 1 / √(degree of u)
  std::vector<float> arrivals;    ///< √(degree of v)
};

}  // namespace edgestep
