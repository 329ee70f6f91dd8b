#include "cuda_backend.cuh"
#include "mixed.cuh"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    transfer_packs(ConstMixed from, Mixed to, bool accumulate) {
  for (Index item = thread_index(); item < to.size() / wide; item += thread_count()) {
    const auto [row, column] = PackPlace(item, to.columns);
    Wide value = load(from, row, column);
    if (accumulate) value.add(1, load(to, row, column));
    store(value, to, row, column);
  }
}

__global__ void __launch_bounds__(block_size)
    transfer_each(ConstMixed from, Mixed to, bool accumulate) {
  for (Index item = thread_index(); item < to.size(); item += thread_count()) {
    const Index row = item / to.columns;
    const Index column = item % to.columns;
    const float value = load_one(from, row, column);
    store_one(accumulate ? value + load_one(to, row, column) : value, to, row, column);
  }
}

void launch_transfer(const Queue& queue, ConstMixed from, Mixed to, bool accumulate) {
  const bool packed = fit_wide_packs(from, to);
  launch(queue, "transfer", packed ? transfer_packs : transfer_each,
         queue.blocks_for(to.size() / (packed ? wide : 1)), from, to, accumulate);
}

}  // namespace

void CudaBackend::copy(ConstMixed from, Mixed to) { launch_transfer(queue_, from, to, false); }

void CudaBackend::add(Matrix<const float> from, Matrix<float> to) {
  launch_transfer(queue_, from, to, true);
}

}  // namespace edgestep::cuda
