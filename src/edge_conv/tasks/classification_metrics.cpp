#include "edge_conv/tasks/classification_metrics.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>

namespace edgestep {
namespace {

double log_sum_exp(View<const float> logits) {
  const double largest = logits[likeliest(logits)];
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

std::optional<double> ratio(double part, double whole) {
  if (whole == 0) return std::nullopt;
  return part / whole;
}

/// A row's probability of one class, and its weight, which is negated if it is of another class.
using RankedRow = std::pair<float, float>;

/// Lowers a cut on the probability past each of the rows. Rows that tie pass it together.
void rank_class(std::vector<RankedRow>& rows, const std::vector<double>& efficiencies,
                ClassificationMetrics::OfClass& metrics) {
  tbb::parallel_sort(rows, std::greater<>());
  double signal = 0;
  double background = 0;
  for (const auto& [score, weight] : rows) (weight > 0 ? signal : background) += std::abs(weight);
  if (signal == 0 || background == 0) return;

  std::vector<float>& curve = metrics.curve = {0, 0};
  metrics.rejections.assign(efficiencies.size(), NAN);
  double right = 0;
  double wrong = 0;
  double area = 0;
  double precisions = 0;
  for (auto row = rows.begin(); row != rows.end();) {
    const double right_before = right;
    const double wrong_before = wrong;
    for (const float score = row->first; row != rows.end() && row->first == score; ++row)
      (row->second > 0 ? right : wrong) += std::abs(row->second);
    area += (wrong - wrong_before) * (right + right_before) / 2;
    if (right > right_before) precisions += (right - right_before) * right / (right + wrong);
    for (std::size_t i = 0; i < efficiencies.size(); ++i) {
      // The margin keeps a product such as 0.3 × 10 from being rounded up past a count.
      if (std::isnan(metrics.rejections[i]) && right >= efficiencies[i] * signal * (1 - 1e-12))
        metrics.rejections[i] = ratio(background, wrong).value_or(INFINITY);
    }
    constexpr float least_move = 0.01F;
    const auto x = static_cast<float>(wrong / background);
    const auto y = static_cast<float>(right / signal);
    if (row == rows.end() || x + y >= curve.end()[-2] + curve.back() + least_move)
      curve.insert(curve.end(), {x, y});
  }
  metrics.auc = std::min(1.0, area / (signal * background));
  metrics.average_precision = std::min(1.0, precisions / signal);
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
                                             std::vector<double> efficiencies,
                                             View<const float> weights) {
  using OfClass = ClassificationMetrics::OfClass;
  const Index count = probabilities.columns;
  const auto weight_of = [&](Index row) { return weights.empty() ? 1 : weights[row]; };
  ClassificationMetrics metrics{.efficiencies = std::move(efficiencies)};
  if (count <= ClassificationMetrics::most_confused_classes)
    metrics.confusion.assign(count, std::vector<Index>(count));

  struct Totals {
    Index rows = 0;
    double labelled = 0;
    double predicted = 0;
    double hits = 0;
  };
  std::vector<Totals> totals(count + 1);  // The last is of the unknown classes.
  Totals all;
  for (Index row = 0; row < labels.size; ++row) {
    if (labels[row] < 0) continue;
    const Index label = std::min<Index>(labels[row], count);
    const int prediction = likeliest({probabilities.row(row), count});
    if (label < std::ssize(metrics.confusion)) ++metrics.confusion[label][prediction];
    totals[prediction].predicted += weight_of(row);
    for (Totals* sums : {&totals[label], &all}) {
      ++sums->rows;
      sums->labelled += weight_of(row);
      sums->hits += prediction == label ? weight_of(row) : 0;
    }
  }

  std::vector<RankedRow> ranked;
  ranked.reserve(all.rows);
  for (int which = 0; which < count; ++which) {
    const auto [rows, labelled, predicted, hits] = totals[which];
    OfClass& of_class =
        metrics.classes.emplace_back(OfClass{.rows = rows,
                                             .precision = ratio(hits, predicted),
                                             .recall = ratio(hits, labelled),
                                             .iou = ratio(hits, labelled + predicted - hits)});
    ranked.clear();
    for (Index row = 0; row < labels.size && rows > 0; ++row) {
      if (labels[row] < 0) continue;
      ranked.emplace_back(probabilities(row, which),
                          labels[row] == which ? weight_of(row) : -weight_of(row));
    }
    rank_class(ranked, metrics.efficiencies, of_class);
    if (which >= ClassificationMetrics::most_curves) of_class.curve = std::vector<float>();
  }
  metrics.rows = all.rows;
  metrics.unknown_rows = totals.back().rows;
  metrics.accuracy = ratio(all.hits, all.labelled).value();
  metrics.auc = mean_over_classes(metrics, &OfClass::auc);
  metrics.mean_iou = mean_over_classes(metrics, &OfClass::iou).value();
  return metrics;
}

}  // namespace edgestep
