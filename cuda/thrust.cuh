// Thrust is always given par_nosync and an allocator. Without them it would wait for the device and
// call cudaMalloc. Its reductions and compactions wait regardless, so a step does not use them.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system/system_error.h>

#include "launch.cuh"
#include "runtime/scratch.h"

namespace edgestep::cuda {

class ScratchAllocator {
 public:
  using value_type = char;

  explicit ScratchAllocator(View<std::byte> space = {}) : scratch_(space) {}

  char* allocate(std::ptrdiff_t bytes) { return scratch_.take<char>(bytes).data; }
  void deallocate(char* /*data*/, std::size_t /*bytes*/) {}

 private:
  Scratch scratch_;
};

/// Runs `algorithm`, and turns a failure of Thrust into an Error. `action` is as for check().
template <class Algorithm>
void run_thrust(const char* action, const Algorithm& algorithm) {
  try {
    algorithm();
  } catch (const thrust::system_error& error) {
    // Thrust throws only for a status other than success, so this throws too.
    check(static_cast<cudaError_t>(error.code().value()), action);
  }
}

/// Calls work(i) on the device for each i in [0, count).
template <class Work>
void for_each_index(const Queue& queue, Index count, const Work& work) {
  ScratchAllocator nothing;
  run_thrust("launch Thrust's for_each", [&] {
    thrust::for_each_n(thrust::cuda::par_nosync(nothing).on(queue.stream),
                       thrust::counting_iterator<Index>(0), count, work);
  });
}

}  // namespace edgestep::cuda
