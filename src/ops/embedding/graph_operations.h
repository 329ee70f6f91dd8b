#pragma once

#include "base/random.h"
#include "runtime/scratch.h"

namespace edgestep {

/// Distinct edges in increasing order, on the host. An undirected edge is listed once, with source
/// ≤ target.
struct EdgesView {
  View<const Edge> edges;
  View<const float> weights;  ///< positive; empty when all are 1
  bool directed = false;
};

/// The out-neighbours of each node, in increasing order. An undirected edge is two arcs.
struct Csr {
  View<Index> offsets;        ///< [nodes + 1]
  View<Node> targets;         ///< [arcs]
  View<float> probabilities;  ///< [arcs]: the transition matrix T; empty when not wanted
  /// [arcs]: a walk takes the first arc whose threshold exceeds its 32 random bits, or else the
  /// last. Empty for uniform walks.
  View<std::uint32_t> thresholds;

  EDGESTEP_PORTABLE Index nodes() const { return offsets.size - 1; }
};

/// A matrix with its entries ordered by row: both CSR and COO. A row's columns may be in any
/// order, but none may come twice.
struct SparseMatrix {
  View<Index> offsets;  ///< [rows + 1]
  View<Node> rows;
  View<Node> columns;
  View<float> values;
};

/// The sides of a bipartite graph. Any other graph leaves this empty.
struct Sides {
  View<const std::uint8_t> of_node;  ///< [nodes]: 0 or 1
  View<const Node> nodes;            ///< [nodes]: side 0, then side 1
  Index first_size = 0;              ///< the nodes on side 0
};

struct Walks {
  View<const Node> starts;
  Index first_item = 0;  ///< walk i draws the numbers of item first_item + i
  RandomStream random;
};

struct Negatives {
  RowRange sources;  ///< a source draws the numbers of the item with its own number
  Sides sides;
  RandomStream random;
};

/// Operations on a graph's arcs. All but average_neighbours give identical results on every device.
class GraphOperations {
 public:
  virtual ~GraphOperations() = default;

  /// Fills each array of `graph` that is not empty. A device takes the edges a portion at a time.
  virtual void build_csr(const EdgesView& edges, const Csr& graph, Scratch scratch) = 0;
  virtual Index build_csr_scratch_bytes(Index nodes, Index edges) = 0;

  /// Writes the transpose of the graph's transition matrix, with each row's columns in order.
  virtual void transpose(const Csr& graph, const SparseMatrix& transposed, Scratch scratch) = 0;
  virtual Index transpose_scratch_bytes(Index arcs) = 0;

  /// visited(i, k) is where walk i stands after k + 1 steps, or no_node once it has had no way on.
  virtual void walk(const Csr& graph, const Walks& walks, Matrix<Node> visited) = 0;

  /// Fills row i with uniform nodes (of the other side, if there are sides), writing no_node in
  /// place of an out-neighbour of source i.
  virtual void draw_negatives(const Csr& graph, const Negatives& negatives, Matrix<Node> drawn) = 0;

  /// Replaces each of `nodes` by its position in `rows`, or by no_node if it is not among them. The
  /// rows start before their step, and go on to the graph's end.
  virtual void locate_nodes(RowRange rows, View<Node> nodes) = 0;

  /// Row i of `out` is the mean of the rows of node `first` + i and of its out-neighbours, whatever
  /// their weights. A hub takes 1,024 of them, evenly spaced. Rows are padded to row_alignment. The
  /// devices may round differently.
  virtual void average_neighbours(const Csr& graph, ConstMixed rows, Index first, Mixed out) = 0;

  /// out(v, i) = scales[u] · T[u, v] for u = sources[i]. An entry is positive exactly where there
  /// is an arc. `out` has no gaps.
  virtual void transition_rows(const Csr& graph, RowRange sources, View<const float> scales,
                               Matrix<float> out) = 0;
};

}  // namespace edgestep
