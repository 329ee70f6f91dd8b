#include "runtime/threads.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace edgestep {

void with_threads(int threads, const std::function<void()>& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace edgestep
