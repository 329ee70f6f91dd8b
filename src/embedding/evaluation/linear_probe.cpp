#include "embedding/evaluation/linear_probe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/splits/folds.h"
#include "embedding/evaluation/logistic_regression.h"

namespace edgestep {
namespace {

/// A row's length mostly reflects its node's degree; the class is in its direction.
std::vector<float> unit_rows(Matrix<const float> embeddings, const std::vector<Node>& nodes) {
  std::vector<float> rows;
  rows.reserve(nodes.size() * embeddings.columns);
  for (const Node node : nodes) {
    const View<const float> row{embeddings.row(node), embeddings.columns};
    const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (const float value : row)
      rows.push_back(length > 0 ? static_cast<float>(value / length) : 0);
  }
  return rows;
}

/// Fits `model` to the training examples, with the ridge that does best on a fifth of them.
void fit_with_best_ridge(LogisticRegression& model, const std::vector<bool>& training,
                         const std::vector<int>& inner_fold) {
  std::vector<bool> fitting(training.size());
  std::vector<bool> validation(training.size());
  for (std::size_t i = 0; i < training.size(); ++i) {
    (inner_fold[i] == 0 ? validation : fitting)[i] = training[i];
  }
  double best_ridge = 0;
  Index most_correct = -1;
  for (const double ridge : {1.0, 0.1, 0.01}) {
    model.fit(fitting, ridge);
    if (const Index correct = model.count_correct(validation); correct > most_correct) {
      most_correct = correct;
      best_ridge = ridge;
    }
  }
  model.fit(training, best_ridge);
}

}  // namespace

ProbeMetrics linear_probe(Matrix<const float> embeddings, const NodeLabels& labels, int folds,
                          std::uint64_t seed) {
  const View<const int> classes = view_of(labels.classes);
  const std::vector<float> features = unit_rows(embeddings, labels.nodes);
  const std::vector<int> fold_of = stratified_folds(classes, folds, seed);
  const std::vector<int> inner_fold = stratified_folds(classes, 5, seed + 1);

  ProbeMetrics metrics;
  std::vector<double> accuracies;
  for (int fold = 0; fold < folds; ++fold) {
    std::vector<bool> chosen(classes.size);
    for (Index i = 0; i < classes.size; ++i) chosen[i] = fold_of[i] != fold;
    LogisticRegression model(as_matrix(view_of(features), classes.size, embeddings.columns),
                             classes, labels.class_count);
    fit_with_best_ridge(model, chosen, inner_fold);
    chosen.flip();
    const auto correct = static_cast<double>(model.count_correct(chosen));
    accuracies.push_back(correct /
                         static_cast<double>(std::count(chosen.begin(), chosen.end(), true)));
    metrics.accuracy += correct / static_cast<double>(classes.size);
  }

  const double mean = std::accumulate(accuracies.begin(), accuracies.end(), 0.0) / folds;
  for (const double accuracy : accuracies) metrics.deviation += std::pow(accuracy - mean, 2);
  metrics.deviation = std::sqrt(metrics.deviation / (folds - 1));

  std::vector<double> sizes(labels.class_count);
  for (const int label : classes) ++sizes[label];
  metrics.majority =
      *std::max_element(sizes.begin(), sizes.end()) / static_cast<double>(classes.size);
  return metrics;
}

}  // namespace edgestep
