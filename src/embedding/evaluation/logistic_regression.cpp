#include "embedding/evaluation/logistic_regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "run/training/minimise.h"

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

/// The loss of one example with each class against the rest. The logits become their gradient.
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

Index block_rows(Index examples, Index classes) {
  return std::min(examples, std::clamp<Index>((1 << 20) / classes, 256, 1 << 15));
}

Index scratch_bytes(Backend& cpu, Index rows, Index features, Index classes) {
  return std::max(cpu.gemm_scratch_bytes(rows, classes, features),
                  cpu.gemm_scratch_bytes(classes, features, rows));
}

}  // namespace

double accuracy_of(const std::vector<ClassCounts>& counts) {
  Index right = 0;
  Index actual = 0;
  for (const ClassCounts& of_class : counts) {
    right += of_class.right;
    actual += of_class.actual;
  }
  return static_cast<double>(right) / static_cast<double>(std::max<Index>(1, actual));
}

Index LogisticRegression::bytes_for(Index examples, Index features, Index classes) {
  const Index rows = block_rows(examples, classes);
  return classes * (features + 1) *
             (minimiser_bytes_per_parameter + Index{sizeof(double) + 2 * sizeof(float)}) +
         rows * (classes * Index{sizeof(float)} + Index{sizeof(double)}) +
         scratch_bytes(*make_cpu_backend(), rows, features, classes);
}

LogisticRegression::LogisticRegression(Matrix<const float> features, const NodeLabels& labels)
    : features_(features),
      labels_(labels),
      parameters_(labels.class_count * (features.columns + 1)) {
  const Index classes = labels.class_count;
  const Index rows = block_rows(features.rows, classes);
  MemoryPlan plan;
  weights_ = plan.reserve<float>("probe", classes, features.columns);
  weight_gradient_ = plan.reserve<float>("probe", classes, features.columns);
  logits_ = plan.reserve<float>("probe", rows, classes);
  scratch_ = plan.reserve_scratch(
      std::max(scratch_bytes(*cpu_, rows, features.columns, classes),
               scratch_bytes(*cpu_, features.rows % rows, features.columns, classes)));
  plan.allocate(*cpu_);
}

void LogisticRegression::for_each_block(const double* parameters,
                                        const std::function<void(RowRange, Matrix<float>)>& visit) {
  const Matrix<float> weights = weights_.matrix();
  const auto narrow = [](double value) { return static_cast<float>(value); };
  std::transform(parameters, parameters + weights.size(), weights.data, narrow);
  const double* biases = parameters + weights.size();
  for (Index first = 0; first < features_.rows; first += logits_.matrix().rows) {
    heartbeat();
    const RowRange rows{first, std::min(logits_.matrix().rows, features_.rows - first)};
    const Matrix<float> logits = logits_.matrix().top(rows.count);
    for (Index i = 0; i < logits.rows; ++i)
      std::transform(biases, biases + logits.columns, logits.row(i), narrow);
    cpu_->gemm(
        {.a = features_.with_rows(rows), .b = weights, .transpose_b = true, .accumulate = true},
        logits, scratch_.get());
    visit(rows, logits);
  }
}

double LogisticRegression::evaluate(const double* parameters, double* gradient,
                                    const std::vector<bool>& chosen, double ridge) {
  const Matrix<float> weight_gradient = weight_gradient_.matrix();
  double* const biases = gradient + weight_gradient.size();
  std::fill_n(biases, weight_gradient.rows, 0.0);
  double loss = 0;
  for_each_block(parameters, [&](RowRange rows, Matrix<float> logits) {
    std::vector<double> losses(logits.rows);
    parallel_each(logits.rows, rows_per_task(logits.columns), [&](Index i) {
      const View<float> own{logits.row(i), logits.columns};
      if (!chosen[rows[i]]) {
        std::fill(own.begin(), own.end(), 0.0F);
      } else if (labels_.has_sets()) {
        losses[i] = binary_cross_entropy(own, labels_[rows[i]]);
      } else {
        losses[i] = cross_entropy(own, labels_.classes[rows[i]]);
      }
    });
    loss = std::accumulate(losses.begin(), losses.end(), loss);
    cpu_->gemm({.a = logits,
                .b = features_.with_rows(rows),
                .transpose_a = true,
                .accumulate = rows.first > 0},
               weight_gradient, scratch_.get());
    for (Index i = 0; i < logits.rows; ++i) {
      for (Index c = 0; c < logits.columns; ++c) biases[c] += logits(i, c);
    }
  });
  for (Index i = 0; i < weight_gradient.size(); ++i) {
    loss += ridge / 2 * parameters[i] * parameters[i];
    gradient[i] = weight_gradient.data[i] + ridge * parameters[i];
  }
  return loss;
}

void LogisticRegression::fit(const std::vector<bool>& chosen, double ridge) {
  minimise(
      [&](const double* at, double* gradient) { return evaluate(at, gradient, chosen, ridge); },
      parameters_, 1e-4);
}

std::vector<ClassCounts> LogisticRegression::judge(const std::vector<bool>& chosen) {
  std::vector<ClassCounts> counts(labels_.class_count);
  for_each_block(parameters_.data(), [&](RowRange rows, Matrix<float> logits) {
    for (Index i = rows.first; i < rows.first + rows.count; ++i) {
      if (!chosen[i]) continue;
      float* const row = logits.row(i - rows.first);
      for (const int label : labels_[i]) {
        ++counts[label].actual;
        const Index guess = std::max_element(row, row + logits.columns) - row;
        row[guess] = -INFINITY;
        ++counts[guess].predicted;
        counts[guess].right += std::count(labels_[i].begin(), labels_[i].end(), guess);
      }
    }
  });
  return counts;
}

}  // namespace edgestep
