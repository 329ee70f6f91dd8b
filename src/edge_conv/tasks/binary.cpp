#include "edge_conv/tasks/binary.h"

#include <cmath>
#include <utility>

#include "edge_conv/tasks/classification.h"
#include "edge_conv/tasks/regression.h"

namespace edgestep {
namespace {

class BinaryCriterion final : public RegressionLossCriterion {
 public:
  explicit BinaryCriterion(const Output& output)
      : RegressionLossCriterion(RegressionLoss::Kind::logistic),
        share_(1 / static_cast<double>(output.width())) {}

  // The pass is what finds a target that is neither yes nor no.
  bool needs_samples() const override { return true; }

  void observe(const Sample& sample) override {
    for (const float answer : sample.target)
      observed_ += std::isnan(answer) ? 0 : share_ * sample.weight;
  }

  double calibrate() override { return std::exchange(observed_, 0); }

  void predict(const Sample& sample, float* prediction) const override {
    for (const double logit : sample.values)
      *prediction++ = static_cast<float>(1 / (1 + std::exp(-logit)));
  }

  Weighted score(const Sample& sample) const override {
    Weighted right;
    for (Index i = 0; i < sample.target.size; ++i) {
      if (std::isnan(sample.target[i])) continue;
      right.add(Weighted::of((sample.values[i] > 0.5F) == (sample.target[i] > 0) ? 1 : 0, 1),
                share_);
    }
    return right;
  }

  ScoreKind score_kind() const override { return accuracy_score(); }

 private:
  double share_;  ///< of one answer in its row's weight
  double observed_ = 0;
};

}  // namespace

std::unique_ptr<Criterion> make_binary(const Output& output, const TaskSettings& /*settings*/) {
  return std::make_unique<BinaryCriterion>(output);
}

}  // namespace edgestep
