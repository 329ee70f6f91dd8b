// Operations on a batch of graphs, whose nodes are numbered one graph after another. Matrices of
// channels have a multiple of row_alignment columns.
#pragma once

#include "base/offsets.h"
#include "runtime/scratch.h"

namespace edgestep {

inline constexpr Index most_neighbours = UINT16_MAX;

/// The edges that end at each node, their centre.
struct Neighbours {
  View<const Index> graph_offsets;  ///< [graphs + 1], into the nodes
  View<const Index> offsets;        ///< [nodes + 1], into `sources`
  View<Node> sources;               ///< [edges]
  /// [nodes], or empty: each graph's nodes, ordered so that those close in the list share
  /// neighbours. Visiting them in this order keeps the neighbours' rows in the cache.
  View<Node> order;
  bool with_self = false;  ///< whether knn makes each node its own first neighbour
  // Bounds that the host knows, by which a device may choose its method.
  Index largest_graph = INT64_MAX;
  Index largest_degree = most_neighbours;
  /// Empty, unless some lists end in padding: then the offsets that the lists would have without
  /// it. Each graph's padding is one source, padding_of(graph), which has a row after those of all
  /// the nodes. Operations on messages read that row like any other, and may spoil its gradient.
  /// gather_max and scatter_max take no padding.
  View<const Index> unpadded_offsets;

  EDGESTEP_PORTABLE Index graphs() const { return graph_offsets.size - 1; }
  EDGESTEP_PORTABLE Index nodes() const { return offsets.size - 1; }
  EDGESTEP_PORTABLE bool is_padded() const { return !unpadded_offsets.empty(); }
  EDGESTEP_PORTABLE Index padding_rows() const { return is_padded() ? graphs() : 0; }
  EDGESTEP_PORTABLE Node padding_of(Index graph) const {
    return static_cast<Node>(nodes() + graph);
  }
  EDGESTEP_PORTABLE Index node_at(Index place) const {
    return order.empty() ? place : order[place];
  }
  EDGESTEP_PORTABLE View<Node> of(Index centre) const {
    return sources.part(offsets[centre], offsets[centre + 1] - offsets[centre]);
  }
  /// The part of the list that knn searches for.
  EDGESTEP_PORTABLE View<Node> others(Index centre) const {
    const View<Node> all = of(centre);
    return with_self ? all.part(1, all.size - 1) : all;
  }
  /// What belongs in one place of a centre's list, given the sources of the unpadded lists.
  EDGESTEP_PORTABLE Node padded(View<const Node> unpadded, Index centre, Index place) const {
    const Index edge = unpadded_offsets[centre] + place;
    return edge < unpadded_offsets[centre + 1] ? unpadded[edge]
                                               : padding_of(group_of(graph_offsets, centre));
  }
};

/// For each of some features, the share of a graph's edges whose two ends are equal in it. Padding
/// does not count, and a graph without edges gets 0.
struct Homophily {
  Matrix<const float> features;
  View<const Index> columns;  ///< the features that are compared
  Matrix<float> out;          ///< [nodes, columns.size]: each node gets its graph's shares

  /// How many of a centre's neighbours equal it in the feature columns[i].
  EDGESTEP_PORTABLE Index matches(const Neighbours& neighbours, Index centre, Index i) const {
    const Index column = columns[i];
    Index count = 0;
    for (const Node source : neighbours.of(centre))
      count += source < features.rows && features(source, column) == features(centre, column);
    return count;
  }

  EDGESTEP_PORTABLE static float share(const Neighbours& neighbours, Index graph, Index matches) {
    const View<const Index> offsets =
        neighbours.is_padded() ? neighbours.unpadded_offsets : neighbours.offsets;
    const Index edges =
        offsets[neighbours.graph_offsets[graph + 1]] - offsets[neighbours.graph_offsets[graph]];
    return edges > 0 ? static_cast<float>(matches) / static_cast<float>(edges) : 0;
  }
};

/// The sizes of a batch, or the most that it may have.
struct BatchShape {
  Index graphs = 0;
  Index nodes = 0;
  Index edges = 0;
};

/// Up to this many coordinates, every device sums the same unfused squares in the same order, and
/// so finds the same neighbours. With more, the devices agree within rounding.
inline constexpr Index most_exact_coordinates = 8;

class NeighbourOperations {
 public:
  virtual ~NeighbourOperations() = default;

  /// Fills `sources` with each node's nearest other nodes in its graph, by distance and then by
  /// number, and fills `order`. The offsets say how many: the same for all of a graph's nodes.
  virtual void knn(Matrix<const float> points, const Neighbours& neighbours, Scratch scratch) = 0;
  virtual Index knn_scratch_bytes(const BatchShape& shape, Index coordinates) = 0;

  /// Fills `sources` with the unpadded lists, each followed by its padding. All the padded lists
  /// have largest_degree places.
  virtual void pad_neighbours(View<const Node> unpadded, const Neighbours& neighbours) = 0;
  virtual void homophily(const Neighbours& neighbours, const Homophily& homophily) = 0;

  /// Writes whatever this device needs in order to add along the edges without atomics.
  virtual void reverse(const Neighbours& neighbours, View<std::byte> reversed, Scratch scratch) = 0;
  virtual Index reversed_bytes(const BatchShape& shape) = 0;
  virtual Index reverse_scratch_bytes(const BatchShape& shape) = 0;
};

}  // namespace edgestep
