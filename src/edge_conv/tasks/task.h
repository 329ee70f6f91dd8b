#pragma once

#include "edge_conv/tasks/criteria.h"
#include "edge_conv/tasks/targets.h"

namespace edgestep {

/// What EdgeConv is trained to say about one set: its targets, and the criteria that judge the
/// network's outputs by them. The layers and the trainer see nothing else of either.
class Task {
 public:
  /// The targets must outlive it.
  Task(const Targets& targets, const TaskSettings& settings)
      : targets_(targets),
        criteria_(targets.outputs, settings),
        loss_factors_(outputs().size(), 1) {}

  const Targets& targets() const { return targets_; }
  const Outputs& outputs() const { return targets_.outputs; }
  const Criteria& criteria() const { return criteria_; }
  Criteria& criteria() { return criteria_; }
  /// What an output's loss and gradient are multiplied by in a step.
  float loss_factor(Index output) const { return loss_factors_[output]; }

  /// Call before each training. Throws InputError for a target that its loss cannot take, and for
  /// one of several outputs that has no target at all.
  void calibrate(const TrainingSamples& samples);

  /// Turns a table of the head's rows into predictions, in `rows`.
  void predict(const PredictionTable& head, Matrix<float> rows) const;

  /// The scores of a validation, for the log: "98.5%", or "kind 98.5%, energy MAE 0.12".
  std::string describe(const Epoch::Validation& validation) const;

 private:
  /// Shows the criteria the samples, and returns their number.
  Index observe(const TrainingSamples& samples);

  const Targets& targets_;
  Criteria criteria_;
  std::vector<float> loss_factors_;
};

/// The loss and the scores of some samples, whose values are rows of the head.
class Assessment {
 public:
  explicit Assessment(const Task& task);

  void add(const Sample& sample, double weight);
  /// Whether no sample had both a target and a weight.
  bool is_empty() const;
  /// Each output's mean score, which is 0 if it had no target.
  std::vector<double> scores() const;
  /// The loss is the sum of the outputs' mean losses, each times its weight.
  Epoch::Validation result() const;

 private:
  const Task& task_;
  std::vector<float> prediction_;
  std::vector<Weighted> losses_;
  std::vector<Weighted> scores_;
};

}  // namespace edgestep
