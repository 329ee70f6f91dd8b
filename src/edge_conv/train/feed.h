#pragma once

#include "data/graph_sets/checksums.h"
#include "data/read_ahead.h"
#include "edge_conv/train/micro_batching.h"

namespace edgestep {

/// One pass over some graphs, whose micro-batches are read ahead. The graphs come in rounds, such
/// as the batches of a training, and each rank gets its share of every round.
class Feed {
 public:
  struct Rounds {
    /// A round stays within this, unless it is a single graph.
    BatchShape most{INT64_MAX, INT64_MAX, INT64_MAX};
    bool whole = false;         ///< whether a rank's share is one micro-batch, even an empty one
    Augmentation augmentation;  ///< the shares are balanced by the nodes that it keeps
  };

  /// All its arguments must outlive it. Graphs are confirmed in `checksums`, unless that is null,
  /// when they are taken.
  Feed(Backend& backend, const GraphSet& set, const MicroBatching& batching,
       View<const Index> graphs, Rounds rounds, Checksums* checksums = nullptr);

  /// Starts the next round, and returns all the ranks' graphs of it; none at the end.
  View<const Index> next_round();
  /// Exchanges `batch` for the round's next micro-batch, or returns false if there is none.
  bool take(GraphBatch& batch);

 private:
  struct Slot {
    View<const Index> round;
    View<const Index> graphs;
    bool ends_round = false;
    GraphBatch batch;
    std::vector<std::uint32_t> checksums;
  };

  bool choose(Slot& slot);
  void prepare(Slot& slot) const;
  /// The slot whose turn it is; null at the end.
  Slot* await();

  Backend& backend_;
  const GraphSet& set_;
  const MicroBatching& batching_;
  Rounds rounds_;
  Checksums* checksums_;

  // What the readers have yet to start on.
  View<const Index> later_rounds_;
  View<const Index> round_;
  View<const Index> own_share_;

  bool has_waited_ = false;
  bool is_in_round_ = false;
  std::vector<Slot> slots_;
  ReadAhead ahead_;  ///< last, so that its threads end first
};

}  // namespace edgestep
