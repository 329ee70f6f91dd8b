#include "embedding/evaluation/logistic_regression.h"

#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/parallel.h"

namespace edgestep {
namespace {

using Differentiable = std::function<double(const double* at, double* gradient)>;

void minimise(Differentiable objective, std::vector<double>& parameters) {
  lbfgs_parameter_t options;
  lbfgs_parameter_init(&options);
  options.max_iterations = 300;
  options.past = 5;  // Stop once five iterations have gained less than this share.
  options.delta = 1e-4;
  const auto evaluate = [](void* function, const double* at, double* gradient, int, double) {
    return (*static_cast<Differentiable*>(function))(at, gradient);
  };
  // When the line search reaches the limit of float precision, it reports an error and leaves the
  // best point found, which is what we want.
  if (lbfgs(static_cast<int>(parameters.size()), parameters.data(), nullptr, evaluate, nullptr,
            &objective, &options) == LBFGSERR_OUTOFMEMORY) {
    throw std::bad_alloc();
  }
}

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

}  // namespace

LogisticRegression::LogisticRegression(Matrix<const float> features, View<const int> labels,
                                       Index classes)
    : features_(features), labels_(labels), parameters_(classes * (features.columns + 1)) {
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
    if (chosen[i]) {
      losses[i] = cross_entropy({logits.row(i), logits.columns}, labels_[i]);
    } else {
      std::fill_n(logits.row(i), logits.columns, 0.0F);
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
      parameters_);
}

Index LogisticRegression::count_correct(const std::vector<bool>& chosen) {
  compute_logits(parameters_.data());
  const Matrix<float> logits = logits_.matrix();
  Index correct = 0;
  for (Index i = 0; i < logits.rows; ++i) {
    const float* row = logits.row(i);
    if (chosen[i] && std::max_element(row, row + logits.columns) - row == labels_[i]) ++correct;
  }
  return correct;
}

}  // namespace edgestep
