// Some numbers for each row. The predictions are in the targets' own units.
#pragma once

#include "edge_conv/tasks/criterion.h"

namespace edgestep {

std::unique_ptr<Criterion> make_regression(RegressionLoss::Kind kind, const Output& output,
                                           const TaskSettings& settings);

/// A criterion whose loss is a RegressionLoss, which gives the same on the host as on a device.
class RegressionLossCriterion : public Criterion {
 public:
  explicit RegressionLossCriterion(RegressionLoss::Kind kind) : kind_(kind) {}

  void differentiate(Backend& backend, const LossInput& input, Matrix<float> gradient,
                     Matrix<float> terms) const final;
  Weighted loss(const Sample& sample) const final;

 private:
  RegressionLoss::Kind kind_;
};

double length_of(View<const float> vector);
/// Whether a sample has a target to be measured by: all its numbers, or a vector that has a length.
bool has_known_target(const Sample& sample, OutputKind kind);

}  // namespace edgestep
