#include "edge_conv/tasks/classification_metrics.h"

#include <algorithm>
#include <cmath>

#include "run/report/ranking.h"

namespace edgestep {
namespace {

double log_sum_exp(View<const float> logits) {
  const double largest = logits[likeliest(logits)];
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

std::optional<double> ratio(Index part, Index whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

double rejection_at(double efficiency, std::vector<double>& positives,
                    const std::vector<double>& negatives) {
  // The margin keeps a product such as 0.3 × 10 from being rounded up to the next count.
  const double passing =
      std::ceil(efficiency * static_cast<double>(positives.size()) * (1 - 1e-12));
  const auto cut = positives.begin() + static_cast<Index>(passing) - 1;
  std::ranges::nth_element(positives, cut, std::greater());
  const Index passed =
      std::ranges::count_if(negatives, [&](double score) { return score >= *cut; });
  return ratio(std::ssize(negatives), passed).value_or(INFINITY);
}

void rank_class(int wanted, Matrix<const float> probabilities, View<const int> labels,
                const std::vector<double>& efficiencies, ClassificationMetrics::OfClass& metrics) {
  std::vector<double> positives;
  std::vector<double> negatives;
  for (Index i = 0; i < labels.size; ++i) {
    if (labels[i] >= 0)
      (labels[i] == wanted ? positives : negatives).push_back(probabilities(i, wanted));
  }
  if (positives.empty() || negatives.empty()) return;
  for (const double efficiency : efficiencies)
    metrics.rejections.push_back(rejection_at(efficiency, positives, negatives));
  Ranking ranking = rank(std::move(positives), std::move(negatives));
  metrics.auc = ranking.auc;
  metrics.curve = std::move(ranking.curve);
}

std::optional<double> mean_over_classes(
    const ClassificationMetrics& metrics,
    std::optional<double> ClassificationMetrics::OfClass::*figure) {
  double sum = 0;
  double count = 0;
  for (const ClassificationMetrics::OfClass& of_class : metrics.classes) {
    sum += (of_class.*figure).value_or(0);
    count += of_class.*figure ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

int likeliest(View<const float> scores) {
  return static_cast<int>(std::max_element(scores.begin(), scores.end()) - scores.begin());
}

double cross_entropy(View<const float> logits, int label) {
  return log_sum_exp(logits) - logits[label];
}

void softmax(View<const float> logits, float* probabilities) {
  const double total = log_sum_exp(logits);
  for (const float logit : logits) *probabilities++ = static_cast<float>(std::exp(logit - total));
}

ClassificationMetrics measure_classification(Matrix<const float> probabilities,
                                             View<const int> labels,
                                             std::vector<double> efficiencies) {
  using OfClass = ClassificationMetrics::OfClass;
  const Index count = probabilities.columns;
  ClassificationMetrics metrics{.efficiencies = std::move(efficiencies)};
  metrics.confusion.assign(count, std::vector<Index>(count));
  for (Index i = 0; i < labels.size; ++i) {
    if (labels[i] >= 0) ++metrics.confusion[labels[i]][likeliest({probabilities.row(i), count})];
  }

  Index right = 0;
  for (int which = 0; which < count; ++which) {
    Index labelled = 0;
    Index predicted = 0;
    for (Index other = 0; other < count; ++other) {
      labelled += metrics.confusion[which][other];
      predicted += metrics.confusion[other][which];
    }
    const Index hits = metrics.confusion[which][which];
    metrics.classes.push_back({.rows = labelled,
                               .precision = ratio(hits, predicted),
                               .recall = ratio(hits, labelled),
                               .iou = ratio(hits, labelled + predicted - hits)});
    rank_class(which, probabilities, labels, metrics.efficiencies, metrics.classes.back());
    right += hits;
    metrics.rows += labelled;
  }
  metrics.accuracy = ratio(right, metrics.rows).value();
  metrics.auc = mean_over_classes(metrics, &OfClass::auc);
  metrics.mean_iou = mean_over_classes(metrics, &OfClass::iou).value();
  return metrics;
}

}  // namespace edgestep
