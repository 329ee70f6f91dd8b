// From nodes to graphs, and from graphs to the loss. Matrices of channels have a multiple of
// row_alignment columns.
#pragma once

#include <cmath>

#include "base/random.h"
#include "ops/normalised.h"
#include "ops/pool.h"
#include "runtime/scratch.h"

namespace edgestep {

/// Zeroes a share of each graph's channels and scales up the rest. The choice depends on the graph
/// and not on its place in a batch. It is its own backward pass.
struct Dropout {
  float share = 0;
  RandomStream random;
  Index layer = 0;
  View<const Index> graphs;  ///< each row's number in its set

  /// Of the RandomBlock::size channels from `column` on.
  EDGESTEP_PORTABLE void apply(Matrix<float> rows, Index row, Index column) const {
    constexpr Index blocks_per_layer = Index{1} << 14;
    const RandomBlock block =
        random.block(graphs[row], layer * blocks_per_layer + column / RandomBlock::size);
    const auto threshold = static_cast<std::uint64_t>(share * 0x1p32F);
    for (int i = 0; i < RandomBlock::size; ++i) {
      rows(row, column + i) *= block.bits[i] < threshold ? 0 : 1 / (1 - share);
    }
  }
};

/// loss = scale · Σ class_weights[c] · target[c] · −log softmax(logits)[c], for each graph. The
/// target gives the label 1 − smoothing, and shares the rest among all classes.
struct CrossEntropy {
  Matrix<const float> logits;  ///< [graphs, classes]
  View<const int> labels;
  View<const float> class_weights;
  float scale = 1;
  float smoothing = 0;

  /// Writes one graph's row of the logits' gradient, and returns its loss.
  EDGESTEP_PORTABLE float differentiate(Index graph, float* gradient) const {
    const float* row = logits.row(graph);
    float largest = row[0];
    for (Index i = 1; i < logits.columns; ++i) largest = fmaxf(largest, row[i]);
    float sum = 0;
    float all_weight = 0;
    for (Index i = 0; i < logits.columns; ++i) {
      sum += expf(row[i] - largest);
      all_weight += weight(graph, i);
    }

    const float log_sum = logf(sum);
    float loss = 0;
    for (Index i = 0; i < logits.columns; ++i) {
      // e^-40 changes no sum, and stopping there keeps slow denormal numbers out of later products.
      const float probability = expf(fmaxf(row[i] - largest, -40)) / sum;
      gradient[i] = all_weight * probability - weight(graph, i);
      loss += weight(graph, i) * (log_sum + (largest - row[i]));
    }
    return loss;
  }

 private:
  EDGESTEP_PORTABLE float weight(Index graph, Index i) const {
    const float shared = smoothing / static_cast<float>(logits.columns);
    return scale * class_weights[i] * (i == labels[graph] ? 1 - smoothing + shared : shared);
  }
};

class ReadoutOperations {
 public:
  virtual ~ReadoutOperations() = default;

  virtual void pool(const Pool& pool, const Normalised& rows, Mixed groups) = 0;
  /// The backward pass of pool: from the gradient of the groups to that of the rows, which it adds
  /// to if `accumulate`.
  virtual void pool_backward(const Pool& pool, ConstMixed groups, Mixed rows, bool accumulate) = 0;

  /// out[0, channels) = the sum of the rows.
  virtual void sum_rows(ConstMixed rows, float* out, Scratch scratch) = 0;
  virtual Index sum_rows_scratch_bytes(Index channels) = 0;

  virtual void dropout(const Dropout& dropout, Matrix<float> rows) = 0;

  virtual void cross_entropy(const CrossEntropy& loss, Matrix<float> gradient,
                             View<float> losses) = 0;
  /// total[0] += factor · the sum of the losses.
  virtual void add_losses(View<const float> losses, double factor, View<double> total) = 0;
};

}  // namespace edgestep
