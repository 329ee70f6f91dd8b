#pragma once

#include <algorithm>

#include "base/types.h"
#include "check.cuh"

namespace edgestep::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

/// Where kernels are launched.
struct Queue {
  cudaStream_t stream = nullptr;
  Index most_blocks = 0;  ///< enough to fill the device several times over

  /// Blocks for a kernel that strides over `items`.
  Index blocks_for(Index items) const {
    return std::min(most_blocks, divide_up(items, block_size));
  }
};

/// Launches `blocks` blocks of block_size threads; none is no error.
template <class... Parameters, class... Arguments>
void launch(const Queue& queue, const char* name, void (*kernel)(Parameters...), Index blocks,
            const Arguments&... arguments) {
  if (blocks == 0) return;
  const dim3 grid(static_cast<unsigned>(blocks));
#ifdef EDGESTEP_EMULATED
  emulator::launch(name, grid, dim3(block_size), 0, queue.stream, kernel,
                   static_cast<Parameters>(arguments)...);
#else
  kernel<<<grid, block_size, 0, queue.stream>>>(static_cast<Parameters>(arguments)...);
#endif
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    check(status, (std::string("launch ") + name).c_str());
  }
}

__device__ inline Index thread_index() { return Index{blockIdx.x} * block_size + threadIdx.x; }
__device__ inline Index thread_count() { return Index{gridDim.x} * block_size; }

}  // namespace edgestep::cuda
