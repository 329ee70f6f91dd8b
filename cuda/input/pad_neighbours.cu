// A thread owns one place of one list, so that a warp's writes lie side by side.
#include "cuda_backend.cuh"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    pad_lists(View<const Node> unpadded, Neighbours neighbours) {
  const Index degree = neighbours.largest_degree;
  for (Index edge = thread_index(); edge < neighbours.sources.size; edge += thread_count())
    neighbours.sources[edge] = neighbours.padded(unpadded, edge / degree, edge % degree);
}

}  // namespace

void CudaBackend::pad_neighbours(View<const Node> unpadded, const Neighbours& neighbours) {
  launch(queue_, "pad_lists", pad_lists, queue_.blocks_for(neighbours.sources.size), unpadded,
         neighbours);
}

}  // namespace edgestep::cuda
