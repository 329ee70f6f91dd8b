// What a linear model makes of simple statistics of the features. A network that does no better
// has learnt nothing from the graphs' structure.
#pragma once

#include "data/splits/split.h"
#include "edge_conv/jobs/graph_scan.h"
#include "edge_conv/tasks/output_report.h"

namespace edgestep {

/// The baseline of one output. Both scores are of the same test graphs.
struct Baseline {
  std::map<std::string, double> headlines;
  Index test_graphs = 0;
  ScoreKind kind;
  double score = 0;
  double network_score = 0;
  bool wins = false;

  Json to_json() const;
  std::string to_text() const;
};

/// Fits a model to a sample of each split's training set, and tests it on a sample of the graphs
/// that `network` has predictions for. Returns the baseline of each output that could be measured.
std::vector<std::optional<Baseline>> measure_baselines(
    const GraphScan& scan, const Targets& targets, TaskSettings settings,
    const std::function<Split(Index)>& split, Index splits, const PredictionTable& network);

/// The host's memory that measure_baselines() takes for these graphs.
Index baseline_bytes(const Targets& targets, View<const Index> graphs, View<const Index> tested);

}  // namespace edgestep
