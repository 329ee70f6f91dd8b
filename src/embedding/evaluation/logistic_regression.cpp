#include "embedding/evaluation/logistic_regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "embedding/evaluation/minimise.h"

namespace edgestep {
namespace {

/// Returns one example's cross-entropy, and replaces its logits by their gradient.
double cross_entropy(View<float> logits, int label) {
  const float largest = *std::max_element(logits.begin(), logits.end());
  const double own = logits[label] - largest;
  double total = 0;
  for (float& logit : logits) total += logit = std::exp(logit - largest);
  for (float& logit : logits) logit /= static_cast<float>(total);
  logits[label] -= 1;
  return std::log(total) - own;
}

/// Likewise, with each class against the rest.
double binary_cross_entropy(View<float> logits, View<const int> labels) {
  double loss = 0;
  for (const int label : labels) loss -= logits[label];
  for (float& logit : logits) {
    const float small = std::exp(-std::abs(logit));
    loss += std::max(logit, 0.0F) + std::log(1 + small);
    logit = (logit < 0 ? small : 1) / (1 + small);
  }
  for (const int label : labels) logits[label] -= 1;
  return loss;
}

}  // namespace

LogisticRegression::LogisticRegression(Matrix<const float> features, const NodeLabels& labels)
    : features_(features),
      labels_(labels),
      parameters_(labels.class_count * (features.columns + 1)) {
  const Index classes = labels.class_count;
  MemoryPlan plan;
  weights_ = plan.reserve<float>("probe", classes, features.columns);
  logits_ = plan.reserve<float>("probe", features.rows, classes);
  scratch_ = plan.reserve_scratch(
      std::max(cpu_->gemm_scratch_bytes(features.rows, classes, features.columns),
               cpu_->gemm_scratch_bytes(classes, features.columns, features.rows)));
  plan.allocate(*cpu_);
}

void LogisticRegression::compute_logits(const double* parameters) {
  const Matrix<float> weights = weights_.matrix();
  const Matrix<float> logits = logits_.matrix();
  const auto narrow = [](double value) { return static_cast<float>(value); };
  std::transform(parameters, parameters + weights.size(), weights.data, narrow);
  const double* biases = parameters + weights.size();
  for (Index i = 0; i < logits.rows; ++i) {
    std::transform(biases, biases + logits.columns, logits.row(i), narrow);
  }
  cpu_->gemm({.a = features_, .b = weights, .transpose_b = true, .accumulate = true}, logits,
             scratch_.get());
}

double LogisticRegression::evaluate(const double* parameters, double* gradient,
                                    const std::vector<bool>& chosen, double ridge) {
  compute_logits(parameters);
  const Matrix<float> logits = logits_.matrix();
  std::vector<double> losses(logits.rows);
  parallel_each(logits.rows, 512, [&](Index i) {
    const View<float> own{logits.row(i), logits.columns};
    if (!chosen[i]) {
      std::fill(own.begin(), own.end(), 0.0F);
    } else if (labels_.has_sets()) {
      losses[i] = binary_cross_entropy(own, labels_[i]);
    } else {
      losses[i] = cross_entropy(own, labels_.classes[i]);
    }
  });
  double loss = std::accumulate(losses.begin(), losses.end(), 0.0);

  const Matrix<float> weights = weights_.matrix();
  cpu_->gemm({.a = logits, .b = features_, .transpose_a = true}, weights, scratch_.get());
  for (Index i = 0; i < weights.size(); ++i) {
    loss += ridge / 2 * parameters[i] * parameters[i];
    gradient[i] = weights.data[i] + ridge * parameters[i];
  }
  double* biases = gradient + weights.size();
  std::fill_n(biases, logits.columns, 0.0);
  for (Index i = 0; i < logits.rows; ++i) {
    for (Index c = 0; c < logits.columns; ++c) biases[c] += logits(i, c);
  }
  return loss;
}

void LogisticRegression::fit(const std::vector<bool>& chosen, double ridge) {
  minimise(
      [&](const double* at, double* gradient) { return evaluate(at, gradient, chosen, ridge); },
      parameters_, 1e-4);
}

std::vector<ClassCounts> LogisticRegression::judge(const std::vector<bool>& chosen) {
  compute_logits(parameters_.data());
  const Matrix<float> logits = logits_.matrix();
  std::vector<ClassCounts> counts(logits.columns);
  for (Index i = 0; i < logits.rows; ++i) {
    if (!chosen[i]) continue;
    float* const row = logits.row(i);
    for (const int label : labels_[i]) {
      ++counts[label].actual;
      const Index guess = std::max_element(row, row + logits.columns) - row;
      row[guess] = -INFINITY;
      ++counts[guess].predicted;
      counts[guess].right += std::count(labels_[i].begin(), labels_[i].end(), guess);
    }
  }
  return counts;
}

}  // namespace edgestep
