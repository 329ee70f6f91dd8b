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

std::optional<Ranking> rank_class(int wanted, Matrix<const float> probabilities,
                                  View<const int> labels) {
  std::vector<double> positives;
  std::vector<double> negatives;
  for (Index i = 0; i < labels.size; ++i) {
    (labels[i] == wanted ? positives : negatives).push_back(probabilities(i, wanted));
  }
  if (positives.empty() || negatives.empty()) return std::nullopt;
  return rank(std::move(positives), std::move(negatives));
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
                                             View<const int> labels) {
  const Index count = probabilities.columns;
  ClassificationMetrics metrics{.graphs = labels.size};
  metrics.confusion.assign(count, std::vector<Index>(count));
  for (Index i = 0; i < labels.size; ++i) {
    ++metrics.confusion[labels[i]][likeliest({probabilities.row(i), count})];
  }

  Index right = 0;
  double auc_sum = 0;
  double auc_count = 0;
  for (int which = 0; which < count; ++which) {
    Index labelled = 0;
    Index predicted = 0;
    for (Index other = 0; other < count; ++other) {
      labelled += metrics.confusion[which][other];
      predicted += metrics.confusion[other][which];
    }
    const Index hits = metrics.confusion[which][which];
    const std::optional<Ranking> ranking = rank_class(which, probabilities, labels);
    const auto auc = ranking ? std::optional(ranking->auc) : std::nullopt;
    metrics.classes.push_back({labelled, ratio(hits, predicted), ratio(hits, labelled), auc,
                               ranking.value_or(Ranking()).curve});
    right += hits;
    auc_sum += auc.value_or(0);
    auc_count += auc ? 1 : 0;
  }
  metrics.accuracy = ratio(right, labels.size).value();
  if (auc_count > 0) metrics.auc = auc_sum / auc_count;
  return metrics;
}

}  // namespace edgestep
