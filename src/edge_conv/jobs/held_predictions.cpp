#include "edge_conv/jobs/held_predictions.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace edgestep {
namespace {

Index node_target_count(const Task& task) { return task.targets().set->mapping().target_count; }

}  // namespace

HeldPredictions::HeldPredictions(const Task& task, std::vector<Index> graphs)
    : task_(task), graphs_(std::move(graphs)) {
  for (const Index graph : graphs_) {
    if (task.targets().level() == Level::node) first_rows_.push_back(rows_);
    rows_ += task.targets().rows_of(graph);
  }
  predictions_.resize(rows_ * task.targets().outputs.prediction_width());
  node_targets_.resize(rows_ * node_target_count(task));
}

Index HeldPredictions::bytes_for(const Targets& targets, View<const Index> graphs) {
  // A checkpoint or a measure copies the predictions and the targets, and sorts one column with its
  // weights.
  const Index floats = 2 * (targets.outputs.prediction_width() + targets.width()) + 5;
  return targets.rows_of(graphs) * floats * Index{sizeof(float)};
}

void HeldPredictions::add(const PredictionTable& outputs) {
  const Matrix<float> all =
      as_matrix(view_of(predictions_), rows_, task_.targets().outputs.prediction_width());
  const Index width = node_target_count(task_);
  RowRange rows;
  for (const Index& graph : outputs.graphs) {
    rows = {rows.first + rows.count, task_.targets().rows_of(graph)};
    const Index place = std::ranges::lower_bound(graphs_, graph) - graphs_.begin();
    const Index first = first_rows_.empty() ? place : first_rows_[place];
    const Matrix<const float> targets = outputs.node_targets.with_rows(rows);
    task_.predict({{&graph, 1}, outputs.rows.with_rows(rows), targets},
                  all.with_rows({first, rows.count}));
    std::copy_n(targets.data, rows.count * width, node_targets_.data() + first * width);
  }
}

PredictionTable HeldPredictions::table() const {
  return {view_of(graphs_),
          as_matrix(view_of(predictions_), rows_, task_.targets().outputs.prediction_width()),
          as_matrix(view_of(node_targets_), rows_, node_target_count(task_))};
}

void HeldPredictions::transfer(Archive& archive) {
  archive.transfer("folds/probabilities", predictions_);
  if (node_targets_.empty()) return;
  // A checkpoint holds no NaN.
  constexpr float unknown = std::numeric_limits<float>::lowest();
  std::ranges::replace_if(
      node_targets_, [](float target) { return std::isnan(target); }, unknown);
  archive.transfer("folds/node_targets", node_targets_);
  std::ranges::replace(node_targets_, unknown, NAN);
}

}  // namespace edgestep
