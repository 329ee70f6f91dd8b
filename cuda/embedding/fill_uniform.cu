#include "cuda_backend.cuh"
#include "mixed.cuh"

namespace edgestep::cuda {
namespace {

/// A thread per random block.
__global__ void __launch_bounds__(block_size)
    fill(Mixed out, float bound, RandomStream stream, RowRange items, Index blocks_per_row) {
  for (Index item = thread_index(); item < out.rows * blocks_per_row; item += thread_count()) {
    const Index row = item / blocks_per_row;
    const Index block = item % blocks_per_row;
    const RandomBlock random = stream.block(items[row], block);
    for (int word = 0; word < RandomBlock::size; ++word) {
      const Index column = block * RandomBlock::size + word;
      if (column < out.columns) store_one(bound * signed_unit(random.bits[word]), out, row, column);
    }
  }
}

}  // namespace

void CudaBackend::fill_uniform(Mixed out, float bound, RandomStream random, RowRange items) {
  const Index blocks_per_row = divide_up(out.columns, RandomBlock::size);
  launch(queue_, "fill", fill, queue_.blocks_for(out.rows * blocks_per_row), out, bound, random,
         items, blocks_per_row);
}

}  // namespace edgestep::cuda
