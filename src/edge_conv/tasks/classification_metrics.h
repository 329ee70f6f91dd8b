#pragma once

#include <optional>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// The place of the largest score, or of the first of several.
int likeliest(View<const float> scores);
double cross_entropy(View<const float> logits, int label);
void softmax(View<const float> logits, float* probabilities);

/// A figure that is not defined, such as the precision of a class never predicted, is empty. The
/// numbers of rows are counts, and every other figure is weighted.
struct ClassificationMetrics {
  /// A confusion matrix grows with the square of the classes, so more than these have none.
  static constexpr Index most_confused_classes = 256;
  /// Only the first classes have a curve, for no plot could show more.
  static constexpr Index most_curves = 20;

  struct OfClass {
    Index rows = 0;
    std::optional<double> precision;
    std::optional<double> recall;
    std::optional<double> auc;  ///< against all other classes
    std::vector<float> curve;   ///< ROC: a false and a true positive rate in turn
    std::optional<double>
        iou;  ///< the intersection of its labels and predictions, over their union
    /// For each efficiency: 1 / the share of the other classes' rows that pass the highest cut on
    /// the probability that so much of this class passes. It is infinite if none does.
    std::vector<double> rejections;
    /// The mean of the precisions at the cuts that each of its rows just passes.
    std::optional<double> average_precision;
  };

  Index rows = 0;
  Index unknown_rows = 0;  ///< the rows whose label is no class, which count as wrong
  double accuracy = 0;
  std::optional<double> auc;  ///< the mean over the classes that have one
  double mean_iou = 0;        ///< the mean over the classes that have an IoU
  std::vector<double> efficiencies;
  std::vector<OfClass> classes;
  std::vector<std::vector<Index>> confusion;  ///< [label][prediction]
};

/// Rows whose label is negative take no part, and the others must have some weight. A label beyond
/// the columns is an unknown class. Without `weights`, each row weighs 1.
ClassificationMetrics measure_classification(Matrix<const float> probabilities,
                                             View<const int> labels,
                                             std::vector<double> efficiencies = {},
                                             View<const float> weights = {});

}  // namespace edgestep
