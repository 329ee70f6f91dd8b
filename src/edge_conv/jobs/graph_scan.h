#pragma once

#include "edge_conv/jobs/graph_set_job.h"

namespace edgestep {

/// A pass over some graphs on the host alone, which shows its progress if it takes a while.
class GraphScan {
 public:
  /// Hears of a batch, and of the slot that has it.
  using Visit = std::function<void(Index slot, const GraphBatch&)>;

  /// `between_batches` may throw to stop a pass.
  GraphScan(const StoredGraphs& set, Index readers, std::function<void()> between_batches)
      : set_(set), readers_(readers), between_batches_(std::move(between_batches)) {}

  Index slots() const { return ReadAhead::slots_for(readers_); }

  /// `prepare` runs on the readers' threads, and `finish` on this one, in order. The batches do not
  /// depend on the number of readers. Throws InputError for the first bad graph.
  void run(std::string activity, View<const Index> graphs, const Visit& prepare = {},
           const Visit& finish = {}) const;

 private:
  const StoredGraphs& set_;
  Index readers_;
  std::function<void()> between_batches_;
};

/// The dry run of a job that passes all of a set through the device. It reads every graph.
Result check_without_running(const StoredGraphs& set, const MicroBatchPlan& plan,
                             const Backend& backend, const Options& options);

}  // namespace edgestep
