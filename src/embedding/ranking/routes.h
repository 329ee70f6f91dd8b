// A route leads from a source's own edges to other nodes, in a few steps. How much it brings to a
// node gives two of that pair's signals. Stored blends depend on all of this.
#pragma once

#include <string>
#include <vector>

#include "data/graph/graph.h"
#include "embedding/ranking/node_lists.h"

namespace edgestep {

/// docs/reference/embeddings.md has the formulas.
enum class Route {
  alike,      ///< to the nodes that have the same sources as the source's targets
  closest,    ///< the same, by the squares of the likenesses, so that a few strong ones lead
  peers,      ///< to the targets of the nodes that have the same targets as the source
  two_steps,  ///< along two edges
  further,    ///< to the nodes that are alike to those that two steps reach best
  in,         ///< back along one edge
  out_in,
  in_out,
  in_in
};

std::vector<Route> routes_of(const Graph& graph);
std::string name_of(Route route);

/// Replaces the weights by their fourth roots, scaled to a mean of 1.
void soften_weights(View<float> weights);

/// Each node's arcs that lead one way, with their weights softened. A graph that is undirected or
/// bipartite has only one way, on which every edge is two arcs.
struct RouteArcs {
  /// A route that passes through a hub takes only its first so many arcs, which bounds the work.
  /// They are drawn in proportion to their weights. A source's own arcs are all taken.
  static constexpr Index most_arcs = 2048;

  enum class Way { out, in };

  RouteArcs(const Graph& graph, Way way);
  static Index host_bytes(const Graph& graph);

  NodeLists lists;
  // A node's degree is the sum of its arcs' weights, or 1 if it has none.
  std::vector<float> roots;          ///< √degree
  std::vector<float> inverse_roots;  ///< 1 / √degree
};

}  // namespace edgestep
