#pragma once

#include <optional>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// The first of the largest.
int likeliest(View<const float> scores);
double cross_entropy(View<const float> logits, int label);
void softmax(View<const float> logits, float* probabilities);

/// A figure that is not defined, such as the precision of a class never predicted, is empty.
struct ClassificationMetrics {
  struct OfClass {
    Index graphs = 0;
    std::optional<double> precision;
    std::optional<double> recall;
    std::optional<double> auc;  ///< against all other classes
    std::vector<float> curve;   ///< as Ranking's
  };

  Index graphs = 0;
  double accuracy = 0;
  std::optional<double> auc;  ///< the mean over the classes that have one
  std::vector<OfClass> classes;
  std::vector<std::vector<Index>> confusion;  ///< [label][prediction]
};

/// There is at least one row, and a label for each.
ClassificationMetrics measure_classification(Matrix<const float> probabilities,
                                             View<const int> labels);

}  // namespace edgestep
