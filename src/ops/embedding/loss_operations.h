// The logistic loss on scores s(u, v) = left[u] · right[v], with attention over hops:
//
//   loss = Σ_k attention[k] · terms[k] + terms[hops] + penalty
//
// where terms[k] sums weight · softplus(−s) over the pairs k + 1 hops apart, and terms[hops] sums
// weight · softplus(s) over the negative pairs.
#pragma once

#include "ops/embedding/graph_operations.h"

namespace edgestep {

struct Tables {
  ConstMixed left;              ///< [sources, width]: the rows of one step's sources
  ConstMixed right;             ///< [targets, width], in the same precision
  View<const float> attention;  ///< [hops], summing to 1
};

/// The gradient of some consecutive rows of the right table.
struct TargetBlock {
  static constexpr Index alignment = 4096;

  Index first = 0;         ///< a multiple of the alignment, as is the end of any block but the last
  Matrix<float> gradient;  ///< [rows, width]; rows not touched are left unwritten
  View<std::uint8_t> touched;  ///< [rows]
};

struct PairCounts {
  Index nodes = 0;
  Index width = 0;
  Index hops = 0;
  Index pairs = 0;
};

/// Each source is paired with the nodes that its walks visit and with its negatives. These targets
/// are rows of Tables::right, and those that are no_node count for nothing. The matrices have no
/// gaps, and a source has at least one negative.
struct Pairs {
  RowRange sources;
  View<const Index> walk_offsets;      ///< [sources + 1], from 0: each source's rows of `visited`
  View<const Node> starts;             ///< [walks]: each walk's source
  Matrix<const Node> visited;          ///< [walks, hops]
  Matrix<const Node> negatives;        ///< [sources, negatives per source]
  View<const float> walk_weights;      ///< [nodes], by source
  View<const float> negative_weights;  ///< [nodes], by source

  /// How many pairs the first `source` sources have.
  EDGESTEP_PORTABLE Index before(Index source) const {
    return walk_offsets[source] * visited.columns + source * negatives.columns;
  }
  EDGESTEP_PORTABLE Index size() const { return visited.size() + negatives.size(); }

  PairCounts counts(const Tables& tables) const {
    return {tables.right.rows, tables.right.columns, visited.columns, size()};
  }
};

/// Every pair of a node and one of a few sources, as [nodes, sources] matrices with no gaps.
struct Tile {
  RowRange sources;
  /// [hops, nodes · sources]: row k holds the pairs' weights at hop k + 1. A pair is negative where
  /// row 0 is zero, unless both its nodes are on one side.
  Matrix<const float> powers;
  View<const float> attention;
  Sides sides;
  float negative_weight = 1;

  /// Whether both nodes of a pair are on one side. `pair` counts through a [nodes, sources] matrix.
  EDGESTEP_PORTABLE bool on_one_side(Index pair) const {
    return !sides.nodes.empty() &&
           sides.of_node[pair / sources.count] == sides.of_node[sources[pair % sources.count]];
  }
};

/// penalty = (fixed + relative · positive) · Σ logits², with the positive loss held constant.
struct Penalty {
  double fixed = 0;
  double relative = 0;

  EDGESTEP_PORTABLE double strength(double positive) const { return fixed + relative * positive; }
};

struct AttentionLoss {
  View<const float> logits;
  View<const float> attention;  ///< softmax(logits)
  View<const double> terms;
  Penalty penalty;

  // In the two functions below, positive = Σ attention[k] · terms[k] and squares = Σ logits[k]².
  EDGESTEP_PORTABLE double value(double positive, double squares) const {
    return positive + terms[logits.size] + penalty.strength(positive) * squares;
  }
  EDGESTEP_PORTABLE float derivative(Index k, double positive) const {
    return static_cast<float>(attention[k] * (terms[k] - positive) +
                              2 * penalty.strength(positive) * logits[k]);
  }
};

class LossOperations {
 public:
  virtual ~LossOperations() = default;

  virtual void softmax(View<const float> logits, View<float> attention) = 0;

  /// Adds the pairs' losses to `terms`, and writes the `gradient` [sources, width] of their
  /// sources. It leaves the scored pairs in the scratch memory.
  virtual void source_gradients(const Pairs& pairs, const Tables& tables, Matrix<float> gradient,
                                View<double> terms, Scratch scratch) = 0;
  /// Writes the gradient of a block of targets. It follows source_gradients, with that operation's
  /// scratch memory and left table as they were. It does not read the right table, which can thus
  /// be updated a block at a time.
  virtual void target_gradients(const PairCounts& counts, ConstMixed left, const TargetBlock& block,
                                Scratch scratch) = 0;
  virtual Index pair_gradients_scratch_bytes(const PairCounts& counts) = 0;

  /// Adds the tile's losses to `terms`, and replaces each of `scores` [nodes, sources] by the
  /// derivative of the loss with respect to it.
  virtual void tile_loss(const Tile& tile, Matrix<float> scores, View<double> terms,
                         Scratch scratch) = 0;
  virtual Index tile_loss_scratch_bytes(Index nodes, Index hops) = 0;
  /// How many sources a tile should have on this device.
  virtual Index tile_sources(Index nodes, Index hops) const = 0;

  /// Writes the gradient of the logits, and adds the whole loss to total[0].
  virtual void attention_gradient(const AttentionLoss& loss, View<float> gradient,
                                  View<double> total) = 0;
};

}  // namespace edgestep
