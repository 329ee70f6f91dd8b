#pragma once

#include <functional>

#include "edge_conv/tasks/task_settings.h"
#include "ops/backend.h"
#include "run/training/epoch.h"

namespace edgestep {

/// One row of a network's outputs or predictions, which belongs to a graph or to a node.
struct Sample {
  Index graph;
  Index row;
  View<const float> values;
  View<const float> target;  ///< empty if the set has none
  float weight;
  Index nodes;  ///< of the graph, or 0 if the row is a node's

  /// The sample as one output sees it. A sample without values or targets stays so.
  Sample part(RowRange own_values, RowRange own_target) const {
    const auto cut = [](View<const float> all, RowRange own) {
      return all.empty() ? all : all.part(own.first, own.count);
    };
    return {graph, row, cut(values, own_values), cut(target, own_target), weight, nodes};
  }
};

/// A micro-batch's part of a loss, on the device.
struct LossInput {
  LossRows rows;
  View<const float> constants;     ///< as Criterion::constants() gave them
  View<const Index> node_offsets;  ///< of the graphs; empty if the rows are nodes
};

/// A term of a weighted mean, or a sum of such terms. A sample that takes no part has the weight 0.
struct Weighted {
  double sum = 0;
  double weight = 0;

  static Weighted of(double value, double weight) { return {value * weight, weight}; }
  void add(const Weighted& term, double factor) {
    sum += factor * term.sum;
    weight += factor * term.weight;
  }
  double mean() const { return weight > 0 ? sum / weight : 0; }
};

/// How a column of the head in training gives a target's own units: it is multiplied by the
/// deviation, and then gains the mean, and `per_node` for each node of its graph.
struct ColumnScale {
  float mean = 0;
  float per_node = 0;
  float deviation = 1;
};

/// One output's loss, and the way from its columns of the head to predictions. It knows no set,
/// report or file, and its samples have only that output's values and target.
class Criterion {
 public:
  virtual ~Criterion() = default;

  /// Whether it must observe the training set. For outputs of nodes, that reads the files.
  virtual bool needs_samples() const = 0;
  /// Hears of a sample of the training set, which has no values yet.
  virtual void observe(const Sample& sample) = 0;
  /// Fits the criterion to the samples observed since the last call. Returns the sum of their
  /// weights in the loss.
  virtual double calibrate() = 0;
  /// Says that the head is trained, and what each of its columns gains for each node.
  virtual void adopt_head(View<const float> /*per_node*/) {}
  virtual ColumnScale scale(Index /*column*/) const { return {}; }

  /// What the loss needs on the device. Calibration changes their values, but not their number.
  virtual View<const float> constants() const { return {}; }
  /// Writes each row's gradient and terms, as the losses of TaskOperations do.
  virtual void differentiate(Backend& backend, const LossInput& input, Matrix<float> gradient,
                             Matrix<float> terms) const = 0;
  /// The loss of a sample whose values are the head's, on the host. It leaves out regularisation,
  /// and the sample's own weight.
  virtual Weighted loss(const Sample& sample) const = 0;

  /// Turns the head's values into numbers for the user, such as probabilities.
  virtual void predict(const Sample& sample, float* prediction) const = 0;
  /// The part of a sample whose values are predictions in the one figure that validation and each
  /// fold report. It leaves out the sample's own weight.
  virtual Weighted score(const Sample& sample) const = 0;
  virtual ScoreKind score_kind() const = 0;
};

}  // namespace edgestep
