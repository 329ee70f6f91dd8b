#pragma once

#include <functional>

#include "base/types.h"

namespace edgestep {

/// The stages of an item of work. Each is told which worker, and so whose buffers, the item has.
struct WorkerStages {
  std::function<bool(Index worker)> load;  ///< false when there are no more items
  std::function<void(Index worker)> work;
  std::function<void(Index worker)> finish;
};

/// Runs up to `workers` items at once. Only `work` runs beside another stage, and items finish in
/// the order in which they were loaded. With one worker, all runs on the calling thread.
void run_on_workers(Index workers, const WorkerStages& stages);

}  // namespace edgestep
