#include "edge_conv/tasks/direction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "edge_conv/tasks/regression.h"

namespace edgestep {
namespace {

class DirectionCriterion final : public RegressionLossCriterion {
 public:
  DirectionCriterion(RegressionLoss::Kind kind, const Output& output)
      : RegressionLossCriterion(kind), axes_(output.width()), has_kappa_(output.loss->has_kappa) {}

  // The pass is what finds a target of zeros.
  bool needs_samples() const override { return true; }

  void observe(const Sample& sample) override {
    if (has_known_target(sample, OutputKind::direction)) observed_ += sample.weight;
  }

  double calibrate() override { return std::exchange(observed_, 0); }

  void predict(const Sample& sample, float* prediction) const override {
    const double length = length_of(sample.values);
    for (Index i = 0; i < axes_; ++i)
      prediction[i] = length > 0 ? static_cast<float>(sample.values[i] / length) : 0;
    if (has_kappa_) prediction[axes_] = static_cast<float>(length);
  }

  Weighted score(const Sample& sample) const override {
    if (!has_known_target(sample, OutputKind::direction)) return {};
    return Weighted::of(degrees_between(sample.values.part(0, axes_), sample.target), 1);
  }

  ScoreKind score_kind() const override {
    return {"angle", [](double angle) { return fmt::format("{:.3g}°", angle); }};
  }

 private:
  Index axes_;
  bool has_kappa_;
  double observed_ = 0;
};

}  // namespace

std::unique_ptr<Criterion> make_direction(RegressionLoss::Kind kind, const Output& output) {
  return std::make_unique<DirectionCriterion>(kind, output);
}

double degrees_between(View<const float> first, View<const float> second) {
  double product = 0;
  double first_squares = 0;
  double second_squares = 0;
  for (Index i = 0; i < first.size; ++i) {
    product += double{first[i]} * second[i];
    first_squares += double{first[i]} * first[i];
    second_squares += double{second[i]} * second[i];
  }
  const double lengths = std::sqrt(first_squares * second_squares);
  return std::acos(lengths > 0 ? std::clamp(product / lengths, -1.0, 1.0) : 0) * 180 /
         std::numbers::pi;
}

}  // namespace edgestep
