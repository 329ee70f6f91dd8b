#pragma once

#include "run/training/epoch.h"
#include "runtime/progress.h"

namespace edgestep {

/// Shows the epoch and the loss. A log that is no terminal gets a line at each tenth of the epochs.
class TrainingProgress {
 public:
  using ScoreWriter = std::function<std::string(const Epoch::Validation&)>;

  /// Each epoch handles `items` of `unit`. `score` is needed only if there is validation.
  TrainingProgress(const Context& context, Index epochs, Index items, std::string unit,
                   ScoreWriter score = {})
      : line_(context, epochs, items, std::move(unit)), epochs_(epochs), score_(std::move(score)) {}

  /// Counts epochs that an earlier process ran.
  void resume(const std::vector<Epoch>& history);
  /// Reports from within an epoch may come too.
  void update(const Epoch& epoch);

 private:
  ProgressLine line_;
  Index epochs_;
  ScoreWriter score_;
  double earlier_seconds_ = 0;  ///< the time of the epochs that have ended
};

}  // namespace edgestep
