#pragma once

#include "data/device/wiring.h"
#include "onnx_graph.h"
#include "ops/edge_conv/pool.h"

namespace edgestep {

/// The edges of the one graph that an exported model takes. Values on edges are [nodes, k,
/// channels] for nearest neighbours, and [edges, channels] for a graph's own edges.
class OnnxEdges {
 public:
  using Name = OnnxGraph::Name;

  /// `nodes` names a scalar that holds the number of nodes. A graph's own edges become the input
  /// `edges_input`.
  OnnxEdges(OnnxGraph& graph, const Wiring& wiring, Name nodes, const Name& edges_input);

  /// Joins each node to its nearest neighbours. `width` is the points' number of coordinates, or 0
  /// if that is not known.
  void find_nearest(const Name& points, Index width);

  /// Gives each edge its source's row, which is zeros for a neighbour that is padding.
  Name at_sources(const Name& rows, Index width) const;
  /// Gives each edge its centre's row, though it may leave the repeating to a broadcast.
  Name at_centres(const Name& rows) const;
  /// Returns [nodes, width]. The rows of nodes without edges may hold anything.
  Name aggregate(const Name& messages, Pooling kind, Index width) const;
  Name zero_without_edges(const Name& rows) const;
  /// For each column, the share of the real edges whose ends are equal in it, as [1, width].
  Name homophily(const Name& rows, Index width) const;

 private:
  Name squared_distances(const Name& points, Index width) const;
  Name scatter(const Name& rows, Index width, float start, const char* reduction) const;

  OnnxGraph& graph_;
  Wiring wiring_;
  Name nodes_;
  Name sources_;  ///< without any padding
  Name targets_;
  Name degrees_;  ///< k, or for a graph's own edges [nodes, 1]
  Name has_edges_;
  Name is_self_;
};

const char* reduction_for(Pooling kind);

}  // namespace edgestep
