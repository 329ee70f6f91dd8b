#include "edge_conv/tasks/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace edgestep {
namespace {

/// The moments of a target y and of its graph's size n, by Welford's update.
struct SizeMoments {
  double count = 0;
  double mean_n = 0;
  double mean_y = 0;
  double nn = 0;
  double ny = 0;
  double yy = 0;

  void add(double n, double y, double weight) {
    const double from_n = n - mean_n;
    const double from_y = y - mean_y;
    count += weight;
    mean_n += from_n * weight / count;
    mean_y += from_y * weight / count;
    nn += weight * from_n * (n - mean_n);
    ny += weight * from_n * (y - mean_y);
    yy += weight * from_y * (y - mean_y);
  }

  /// The mean of y for each node, if taking that away leaves less than taking its plain mean does.
  /// Otherwise it is the slope of the best line.
  double share_per_node() const {
    if (nn == 0) return 0;
    const double share = mean_y / mean_n;
    return share * share * nn < 2 * share * ny ? share : ny / nn;
  }

  /// The deviation of y − slope · n. A target that leaves nothing but rounding is only centred.
  double deviation(double slope) const {
    const double squares = yy - 2 * slope * ny + slope * slope * nn;
    return squares > 1e-12 * yy ? std::sqrt(squares / count) : 1;
  }
};

class RegressionCriterion final : public RegressionLossCriterion {
 public:
  RegressionCriterion(RegressionLoss::Kind kind, const Output& output, const TaskSettings& settings)
      : RegressionLossCriterion(kind),
        width_(output.width()),
        has_one_unit_(settings.averages_errors(output)),
        standardises_(settings.standardises_targets),
        centres_nodes_(settings.sums_nodes),
        moments_(width_),
        scales_((TargetScales::count - 1) * width_),
        error_units_(width_, 1) {
    scales_.resize(TargetScales::count * width_, 1);
  }

  bool needs_samples() const override { return standardises_ || !has_one_unit_; }

  void observe(const Sample& sample) override {
    if (sample.weight == 0 || !has_known_target(sample, OutputKind::numbers)) return;
    const auto nodes = static_cast<double>(sample.nodes);
    for (Index i = 0; i < width_; ++i) moments_[i].add(nodes, sample.target[i], sample.weight);
  }

  // Under sum pooling, a target that grows with the nodes is centred for each node, so that what is
  // left is still a sum over nodes. The best line through the sizes would leave a constant too,
  // which such a network learns slowly.
  double calibrate() override {
    const std::vector<SizeMoments> moments = std::exchange(moments_, decltype(moments_)(width_));
    for (Index i = 0; i < width_ && !has_one_unit_; ++i) error_units_[i] = moments[i].deviation(0);
    const Matrix<float> rows = as_matrix(view_of(scales_), TargetScales::count, width_);
    for (Index i = 0; i < width_ && standardises_; ++i) {
      float& slope = rows(1, i);
      if (centres_nodes_) slope = static_cast<float>(moments[i].share_per_node());
      rows(0, i) = static_cast<float>(moments[i].mean_y - slope * moments[i].mean_n);
      rows(2, i) = static_cast<float>(moments[i].deviation(slope));
    }
    return moments.front().count;
  }

  void adopt_head(View<const float> per_node) override {
    centres_nodes_ = false;
    std::ranges::copy(per_node, scales_.begin() + width_);
  }

  ColumnScale scale(Index column) const override {
    const TargetScales all(constants());
    return {all.mean[column], all.per_node[column], all.deviation[column]};
  }

  View<const float> constants() const override { return view_of(scales_); }

  void predict(const Sample& sample, float* prediction) const override {
    const auto nodes = static_cast<double>(sample.nodes);
    for (Index i = 0; i < width_; ++i) {
      const auto [mean, per_node, deviation] = scale(i);
      prediction[i] =
          static_cast<float>(double{sample.values[i]} * deviation + mean + per_node * nodes);
    }
  }

  Weighted score(const Sample& sample) const override {
    if (!has_known_target(sample, OutputKind::numbers)) return {};
    double sum = 0;
    for (Index i = 0; i < width_; ++i)
      sum += std::abs(double{sample.values[i]} - sample.target[i]) / error_units_[i];
    return Weighted::of(sum / static_cast<double>(width_), 1);
  }

  ScoreKind score_kind() const override {
    if (!has_one_unit_)
      return {"relative_mae",
              [](double error) { return fmt::format("relative MAE {:.4g}", error); }};
    return {"mae", [](double error) { return fmt::format("MAE {:.4g}", error); }};
  }

 private:
  Index width_;
  bool has_one_unit_;
  bool standardises_;
  bool centres_nodes_;  ///< whether calibration finds what each target gains for each node
  std::vector<SizeMoments> moments_;
  std::vector<float> scales_;
  /// What each target's error is divided by before they are averaged: 1 if they have one unit, and
  /// otherwise its deviation over the training set.
  std::vector<double> error_units_;
};

}  // namespace

std::unique_ptr<Criterion> make_regression(RegressionLoss::Kind kind, const Output& output,
                                           const TaskSettings& settings) {
  return std::make_unique<RegressionCriterion>(kind, output, settings);
}

void RegressionLossCriterion::differentiate(Backend& backend, const LossInput& input,
                                            Matrix<float> gradient, Matrix<float> terms) const {
  backend.regression_loss({input.rows, kind_, TargetScales(input.constants), input.node_offsets},
                          gradient, terms);
}

Weighted RegressionLossCriterion::loss(const Sample& sample) const {
  const Index width = sample.values.size;
  const std::array<Index, 2> offsets{0, sample.nodes};
  const LossRows rows{as_matrix(sample.values, 1, width), as_matrix(sample.target, 1, width)};
  std::vector<float> gradient(width);
  std::array<float, LossRows::terms> terms{};
  RegressionLoss{rows, kind_, TargetScales(constants()), view_of(offsets)}.differentiate(
      0, gradient.data(), terms.data());
  return {terms[0], terms[1]};
}

double length_of(View<const float> vector) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  return std::sqrt(squares);
}

bool has_known_target(const Sample& sample, OutputKind kind) {
  const double length = length_of(sample.target);
  return !sample.target.empty() && !std::isnan(length) &&
         (kind != OutputKind::direction || length > 0);
}

}  // namespace edgestep
