#pragma once

#include <memory>

#include "embedding/embedders/device_graph.h"
#include "embedding/embedders/watch_your_step/objective.h"
#include "embedding/embedders/watch_your_step/table_shares.h"

namespace edgestep {

/// All that a plan of a training's memory needs to know of its graph.
struct TrainingSize {
  GraphSize graph;
  Index walks = 0;  ///< the walks in one epoch of the sampled method
  Index most_walks_per_step = 0;
};

/// What either method needs to know.
struct MethodSetup {
  Backend& backend;
  MemoryPlan& plan;
  TrainingSize size;
  Slicing slicing;
  RowShare targets;  ///< the rows of the right table on this rank
  Index width;
  Index hops;
};

struct TableGradients {
  Matrix<float> left;   ///< [sources, width]
  Matrix<float> right;  ///< [a block's rows, width]
};

/// A way to find a slice's loss terms and the gradients of the tables.
class GradientMethod {
 public:
  virtual ~GradientMethod() = default;

  virtual void start(const Graph& graph, const LossWeights& weights) = 0;
  /// After start().
  virtual Csr graph() const = 0;
  /// Adds to `terms`, and writes gradients.left, for the pairs whose targets this rank holds.
  virtual void differentiate(Index epoch, Index slice, const Tables& tables,
                             const TableGradients& gradients, View<double> terms) = 0;
  /// Then completes a block of the right gradient, which lies in gradients.right. Returns which of
  /// its rows were written: an empty view if all.
  virtual View<const std::uint8_t> complete(ConstMixed left, const TargetBlock& block) = 0;
};

struct Sampling {
  double walks = 4;      ///< per epoch, from a source of average weight
  Index negatives = 10;  ///< per epoch and source
  std::uint64_t seed = 0;
};

/// How many walks each node takes in an epoch.
std::vector<Index> count_walks(const LossWeights& weights, const Sampling& sampling);

/// Estimates the loss without bias, in time linear in the graph. A walk from u that stands on v
/// after k steps is a draw from row u of T^k, so one walk serves all the hops.
std::unique_ptr<GradientMethod> make_sampled_method(const MethodSetup& setup,
                                                    const Sampling& sampling);

/// Computes the loss over all pairs, a tile of sources at a time: quadratic time, linear memory.
/// The exact method's tables are float32, and its one block is the whole table.
std::unique_ptr<GradientMethod> make_exact_method(const MethodSetup& setup);

}  // namespace edgestep
