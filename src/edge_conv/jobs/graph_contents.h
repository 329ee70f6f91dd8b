#pragma once

#include "edge_conv/jobs/graph_scan.h"
#include "edge_conv/jobs/labelled_graphs.h"
#include "run/checkpoints/checkpoints.h"

namespace edgestep {

/// What a training knows of its graphs' values: that they are sound, that they are the same as
/// before a resume, and their standardisation. All that takes at most one pass before training.
class GraphContents {
 public:
  /// The name of the fingerprint of all the checksums, which a finished run records.
  static constexpr const char* all_graphs = "graphs (all)";

  GraphContents(const NetworkConfig& config, const LabelledGraphs& data, GraphScan scan);

  /// The fingerprints that cost no pass over the nodes.
  std::map<std::string, Index> fingerprints();
  /// The fingerprint of a finished run, which does cost one.
  Checkpoints::CostlyFingerprints costly_fingerprints();

  /// Throws InputError for what is probably a mistake in the data. A run that resumes is not asked
  /// again, so that it goes on as it began. read_all() and start() call this.
  void refuse_doubts() const { data_.refuse_doubts(); }
  /// Reads every graph that will be used, unless it has done so already.
  void read_all();
  /// Call before the first step. `saved` is null unless the run resumes.
  void start(Archive* saved);
  void transfer(Archive& archive);

  /// The standardisation of the plain training set, for a trial that must read no test graph. It
  /// needs no start().
  Standardisation standardise_alone() const;

  /// The graphs' samples. For outputs of nodes, each pass reads the graphs, which must outlive it.
  TrainingSamples samples_of(View<const Index> graphs) const;

  Checksums& checksums() { return checksums_; }
  /// The standardisation of a fold's training set, or of the plain one. Call after start().
  const Standardisation& standardisation(std::optional<int> fold = std::nullopt) const {
    return standardisations_[fold.value_or(config_.folds)];
  }

 private:
  /// Reads every graph that will be used, for its checksum and the standardisations.
  void survey();
  Standardisation standardise_by_sample(const std::vector<Index>& graphs) const;

  const NetworkConfig& config_;
  const LabelledGraphs& data_;
  GraphScan scan_;
  Checksums checksums_;
  std::vector<Standardisation> standardisations_;  ///< of each fold, and then the plain one
  bool has_read_all_ = false;
  std::vector<Index> zero_ended_;  ///< the first few graphs that end as padding would
};

}  // namespace edgestep
