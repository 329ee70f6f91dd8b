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
    Index rows = 0;
    std::optional<double> precision;
    std::optional<double> recall;
    std::optional<double> auc;  ///< against all other classes
    std::vector<float> curve;   ///< as Ranking's
    std::optional<double>
        iou;  ///< the intersection of its labels and predictions, over their union
    /// For each efficiency: 1 / the share of the other classes' rows that pass the highest cut on
    /// the probability that so much of this class passes. It is infinite if none does.
    std::vector<double> rejections;
  };

  Index rows = 0;
  double accuracy = 0;
  std::optional<double> auc;  ///< the mean over the classes that have one
  double mean_iou = 0;        ///< likewise
  std::vector<double> efficiencies;
  std::vector<OfClass> classes;
  std::vector<std::vector<Index>> confusion;  ///< [label][prediction]
};

/// Rows whose label is negative take no part, but at least one does.
ClassificationMetrics measure_classification(Matrix<const float> probabilities,
                                             View<const int> labels,
                                             std::vector<double> efficiencies = {});

}  // namespace edgestep
