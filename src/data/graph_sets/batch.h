#pragma once

#include <vector>

#include "ops/assembly.h"

namespace edgestep {

/// Some graphs on the host, as they are stored, with their nodes numbered one graph after another.
/// Their set's InputMapping says what the values mean.
struct GraphBatch {
  std::vector<Index> graphs;            ///< their numbers in the set that they came from
  std::vector<Index> graph_offsets{0};  ///< [graphs + 1], into the nodes
  std::vector<std::byte> bytes;         ///< starts with the planes, and never shrinks
  std::vector<double> means;            ///< [graphs, centred columns]
  std::vector<Index> edge_offsets{0};   ///< [nodes + 1], into `sources`, for graphs with edges
  std::vector<Node> sources;

  Index size() const { return std::ssize(graphs); }
  Index nodes() const { return graph_offsets.back(); }
  RowRange nodes_of(Index place) const {
    return {graph_offsets[place], graph_offsets[place + 1] - graph_offsets[place]};
  }
};

/// How a set's batches become features and coordinates.
struct InputMapping {
  std::vector<Index> plane_bytes;    ///< of a node in each plane; those of doubles come first
  std::vector<InputColumn> columns;  ///< the features, and then the coordinates
  Index feature_count = 0;
  Index centred_count = 0;
  std::vector<double> tables;

  /// 0 if the graphs bring their own edges.
  Index coordinate_count() const { return std::ssize(columns) - feature_count; }
  Index node_bytes() const;

  /// Of the batch where it is, on the host, with all its nodes.
  Assembly assembly(const GraphBatch& batch) const;
  /// Fills in the batch's means from its planes.
  void find_means(GraphBatch& batch) const;
  /// Of one graph's stored values and edges, wherever it is in a batch.
  std::uint32_t checksum(const GraphBatch& batch, Index place) const;
};

}  // namespace edgestep
