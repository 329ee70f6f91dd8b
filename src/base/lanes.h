#pragma once

#include <functional>

#include "base/types.h"

namespace edgestep {

/// The stages of a piece of work. Each is told which lane, and so whose buffers, the piece has.
struct LaneStages {
  std::function<bool(Index lane)> load;  ///< false when there are no more pieces
  std::function<void(Index lane)> work;
  std::function<void(Index lane)> finish;
};

/// Runs up to `lanes` pieces at once. Only `work` runs beside another stage, and pieces finish in
/// the order in which they were loaded. With one lane, all runs on the calling thread.
void run_in_lanes(Index lanes, const LaneStages& stages);

}  // namespace edgestep
