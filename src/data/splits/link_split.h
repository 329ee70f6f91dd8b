#pragma once

#include "data/graph/graph.h"

namespace edgestep {

struct LinkSplit {
  Graph training;
  std::vector<Edge> held_out;
};

/// Holds out a random `share` of the edges, or as many as can go without disconnecting anything:
/// a random spanning forest stays, and so do self loops. The two directions of a reciprocal edge
/// stay or go together, since either would give the other away.
LinkSplit hold_out_links(const Graph& graph, double share, std::uint64_t seed);

/// Distinct uniform pairs of two different nodes (from the first side to the second, if there are
/// sides) that are neither edges nor among `also_edges`. Gives fewer than `count` only if there are
/// no more.
std::vector<Edge> draw_non_edges(const Graph& graph, std::vector<Edge> also_edges, Index count,
                                 std::uint64_t seed);

}  // namespace edgestep
