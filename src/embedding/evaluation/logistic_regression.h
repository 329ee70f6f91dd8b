#pragma once

#include <vector>

#include "backend/device.h"
#include "runtime/memory_plan.h"

namespace edgestep {

/// Multinomial logistic regression on the host, fitted by L-BFGS.
class LogisticRegression {
 public:
  /// `features` and `labels` hold the examples of every later call, and must outlive this.
  LogisticRegression(Matrix<const float> features, View<const int> labels, Index classes);

  /// Minimises the chosen examples' summed cross-entropy plus ridge · ‖weights‖² / 2, starting from
  /// the last fit. The biases carry no penalty.
  void fit(const std::vector<bool>& chosen, double ridge);

  /// How many of the chosen examples get their own label.
  Index count_correct(const std::vector<bool>& chosen);

 private:
  void compute_logits(const double* parameters);
  double evaluate(const double* parameters, double* gradient, const std::vector<bool>& chosen,
                  double ridge);

  Matrix<const float> features_;
  View<const int> labels_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
  std::vector<double> parameters_;  ///< the weights [classes, features], then the biases
  Buffer<float> weights_;           ///< the weights, or their gradient
  Buffer<float> logits_;            ///< the logits, or their gradient
  SharedScratch scratch_;
};

}  // namespace edgestep
