#pragma once

#include "launch.cuh"
#include "ops/neighbour_operations.h"

namespace edgestep::cuda {

/// A batch's points, graph by graph along a Morton curve, in blocks of a warp's size.
struct SortedPoints {
  SortedPoints(Scratch& scratch, Index nodes, Index coordinates);

  /// Also writes the neighbours' order: the node at each place.
  void fill(const Queue& queue, Matrix<const float> unsorted, const Neighbours& neighbours) const;

  __device__ Index graph_at(Index place) const { return static_cast<Index>(keys[place] >> 32); }

  View<std::uint64_t> keys;  ///< the graph, then the place on the curve
  Matrix<float> points;      ///< [coordinates, places]
  /// [up to most_exact_coordinates, blocks]. A block's box covers all its points, of any graph.
  Matrix<float> lows;
  Matrix<float> highs;
  View<Node> lowest_nodes;  ///< of each block
  View<std::byte> sort_space;
};

}  // namespace edgestep::cuda
