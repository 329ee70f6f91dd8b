#pragma once

#include <map>

#include "edge_conv/baseline/baseline.h"
#include "edge_conv/tasks/output_report.h"
#include "run/report/profile.h"
#include "run/training/epoch.h"

namespace edgestep {

/// One training of a network.
struct TrainingRecord {
  std::vector<Epoch> history;
  Index kept_epoch = 0;
  std::map<std::string, Index> set_sizes;
  std::vector<double> test_scores;  ///< by output; empty until it is tested

  void transfer_history(Archive& archive, const std::string& name, const Outputs& outputs);
};

/// What a run of EdgeConv measured.
struct NetworkReport {
  std::string device;
  Outputs outputs;
  std::vector<std::string> score_names;  ///< by output
  Index cut_graphs = 0;                  ///< by data.select
  Index seen_test_graphs = 0;  ///< left out of the test, because the first weights have seen them
  TrainingRecord saved;        ///< of the model in model.h5
  std::vector<TrainingRecord> folds;
  OutputReports tests;  ///< with folds, of all their test sets together; empty until the end
  std::vector<std::optional<Baseline>> baselines{outputs.list.size()};  ///< by output

  /// Saves or loads the folds that have been tested, apart from their sets' sizes.
  void transfer_folds(Archive& archive);

  /// The figures of quality, under their paths in metrics.json.
  std::map<std::string, double> metrics() const;
  std::string to_json(const RunTimes& times) const;
  std::string to_text() const;
  /// What only report.html shows, as JSON.
  std::string figures() const;

 private:
  /// Null if the output has not been measured.
  const OutputReport* test_of(Index output) const;
  std::map<std::string, double> metrics_of(Index output) const;
  void add_output(Json& section, Index output) const;
};

}  // namespace edgestep
