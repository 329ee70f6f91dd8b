#include "edge_conv/tasks/classification.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "edge_conv/tasks/classification_metrics.h"

namespace edgestep {
namespace {

class CrossEntropyCriterion final : public Criterion {
 public:
  CrossEntropyCriterion(const Output& output, const TaskSettings& settings)
      : balances_(settings.class_weights.balanced),
        smoothing_(static_cast<float>(settings.label_smoothing)),
        class_weights_(settings.class_weights.given.begin(), settings.class_weights.given.end()),
        sizes_(output.width()) {
    class_weights_.resize(output.width(), 1);
  }

  bool needs_samples() const override { return balances_; }

  void observe(const Sample& sample) override {
    if (class_of(sample) >= 0) sizes_[class_of(sample)] += sample.weight;
  }

  double calibrate() override {
    const double mean =
        std::accumulate(sizes_.begin(), sizes_.end(), 0.0) / static_cast<double>(sizes_.size());
    double total = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      if (balances_) class_weights_[i] = sizes_[i] > 0 ? static_cast<float>(mean / sizes_[i]) : 1;
      total += std::exchange(sizes_[i], 0) * class_weights_[i];
    }
    return total;
  }

  View<const float> constants() const override { return view_of(class_weights_); }

  void differentiate(Backend& backend, const LossInput& input, Matrix<float> gradient,
                     Matrix<float> terms) const override {
    backend.cross_entropy({input.rows, input.constants, smoothing_}, gradient, terms);
  }

  Weighted loss(const Sample& sample) const override {
    const int label = class_of(sample);
    if (label < 0) return {};
    return Weighted::of(cross_entropy(sample.values, label), class_weights_[label]);
  }

  void predict(const Sample& sample, float* prediction) const override {
    softmax(sample.values, prediction);
  }

  Weighted score(const Sample& sample) const override {
    if (class_of(sample) < 0) return {};
    return Weighted::of(likeliest(sample.values) == class_of(sample) ? 1 : 0, 1);
  }

  ScoreKind score_kind() const override { return accuracy_score(); }

 private:
  bool balances_;
  float smoothing_;
  std::vector<float> class_weights_;
  std::vector<double> sizes_;  ///< the weight of each class among the observed samples
};

}  // namespace

ScoreKind accuracy_score() {
  return {"accuracy", [](double share) { return fmt::format("{:.1f}%", 100 * share); }};
}

std::unique_ptr<Criterion> make_cross_entropy(const Output& output, const TaskSettings& settings) {
  return std::make_unique<CrossEntropyCriterion>(output, settings);
}

}  // namespace edgestep
