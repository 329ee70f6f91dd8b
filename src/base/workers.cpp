#include "base/workers.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <mutex>

namespace edgestep {

void run_on_workers(Index workers, const WorkerStages& stages) {
  if (workers == 1) {
    while (stages.load(0)) {
      stages.work(0);
      stages.finish(0);
    }
    return;
  }

  // Without isolation, a thread that waits for a loop inside one stage could start another.
  using tbb::this_task_arena::isolate;
  std::mutex serial;
  Index loaded = 0;
  const auto load = [&](tbb::flow_control& flow) {
    const std::scoped_lock lock(serial);
    const Index worker = loaded++ % workers;
    if (!isolate([&] { return stages.load(worker); })) flow.stop();
    return worker;
  };
  const auto work = [&](Index worker) {
    isolate([&] { stages.work(worker); });
    return worker;
  };
  const auto finish = [&](Index worker) {
    const std::scoped_lock lock(serial);
    isolate([&] { stages.finish(worker); });
  };
  using Mode = tbb::filter_mode;
  tbb::parallel_pipeline(workers, tbb::make_filter<void, Index>(Mode::serial_in_order, load) &
                                      tbb::make_filter<Index, Index>(Mode::parallel, work) &
                                      tbb::make_filter<Index, void>(Mode::serial_in_order, finish));
}

}  // namespace edgestep
