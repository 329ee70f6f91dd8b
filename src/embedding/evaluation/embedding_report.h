#pragma once

#include <map>
#include <optional>
#include <string>

#include "data/graph/node_ids.h"
#include "embedding/evaluation/linear_probe.h"
#include "embedding/evaluation/link_prediction.h"
#include "run/report/profile.h"
#include "run/training/epoch.h"

namespace edgestep {

/// What a run of Watch Your Step measured.
struct EmbeddingReport {
  std::string device;
  std::vector<Epoch> history;          ///< of the embeddings that are saved
  std::vector<Epoch> holdout_history;  ///< of the embeddings that were measured, if those differ
  std::vector<float> attention;
  std::map<std::string, Index> graph;  ///< its counts, by name
  std::optional<LinkMetrics> links;
  std::optional<ProbeMetrics> probe;

  /// The figures of quality, under their names in metrics.json.
  std::map<std::string, double> metrics() const;
  std::string to_json(const RunTimes& times) const;
  std::string to_text() const;
  /// What only report.html shows, as JSON.
  std::string figures(const NodeIds& ids, const Embeddings& embeddings,
                      const NodeLabels* labels) const;

  /// All that a refit takes over from the training on a holdout.
  void transfer_holdout(Archive& archive);
};

}  // namespace edgestep
