// A thread per pack of a row: wide packs where the rows allow, single floats otherwise.
#include <cmath>

#include "cuda_backend.cuh"
#include "pack.cuh"

namespace edgestep::cuda {
namespace {

template <int Size>
__global__ void __launch_bounds__(block_size)
    apply_adam(Update update, Moments moments, Adam adam, Adam::Factors factors) {
  const Index packs = update.values.columns / Size;
  for (Index item = thread_index(); item < update.values.rows * packs; item += thread_count()) {
    const Index row = item / packs;
    const Index column = item % packs * Size;
    if (!update.touches(row)) continue;
    auto gradient = Pack<Size>::load(&update.gradient(row, column));
    auto first = Pack<Size>::load(&moments.first(row, column));
    auto second = Pack<Size>::load(&moments.second(row, column));
    auto value = Pack<Size>::load(&update.values(row, column));
    gradient.add(adam.coupled_decay, value);
    for (int i = 0; i < Size; ++i) {
      first[i] = adam.beta1 * first[i] + (1 - adam.beta1) * gradient[i];
      second[i] = adam.beta2 * second[i] + (1 - adam.beta2) * gradient[i] * gradient[i];
      const float direction = first[i] / (factors.adaptivity * sqrtf(second[i]) + factors.offset);
      value[i] = factors.kept * value[i] - factors.step_size * direction;
    }
    first.store(&moments.first(row, column));
    second.store(&moments.second(row, column));
    value.store(&update.values(row, column));
  }
}

__global__ void __launch_bounds__(block_size)
    apply_sgd(Update update, Matrix<float> velocity, Sgd sgd) {
  for (Index item = thread_index(); item < update.values.size(); item += thread_count()) {
    const Index row = item / update.values.columns;
    const Index column = item % update.values.columns;
    if (!update.touches(row)) continue;
    const float value = update.values(row, column);
    const float speed = sgd.momentum * velocity(row, column) + update.gradient(row, column) +
                        sgd.weight_decay * value;
    velocity(row, column) = speed;
    update.values(row, column) = value - sgd.rate * speed;
  }
}

struct RelativeGradients {
  Update update;
  float epsilon;

  __device__ Index count(Index /*total*/) const { return update.values.size(); }
  __device__ float operator()(Index /*total*/, Index item) const {
    const Index row = item / update.values.columns;
    const Index column = item % update.values.columns;
    if (!update.touches(row)) return 0;
    return fabsf(update.gradient(row, column)) / (fabsf(update.values(row, column)) + epsilon);
  }
};

__global__ void __launch_bounds__(block_size)
    apply_percent_delta(Update update, PercentDelta options, View<const double> relative_sum) {
  const float step_size = options.step_size(relative_sum[0], update.whole_size());
  for (Index item = thread_index(); item < update.values.size(); item += thread_count()) {
    const Index row = item / update.values.columns;
    const Index column = item % update.values.columns;
    if (update.touches(row)) update.values(row, column) -= step_size * update.gradient(row, column);
  }
}

/// A warp for each row, whose gradient is still in the cache when it is read again.
__global__ void __launch_bounds__(block_size)
    apply_row_rms(Update update, Matrix<float> state, RowRms options) {
  const Index columns = update.values.columns;
  for (Index row = thread_index() / warp_size; row < update.values.rows;
       row += thread_count() / warp_size) {
    if (!update.touches(row)) continue;
    const float* gradient = update.gradient.row(row);
    float* values = update.values.row(row);
    float squares = 0;
    for (Index i = lane_index(); i < columns; i += warp_size) squares += gradient[i] * gradient[i];
    squares = reduce_lanes(squares);
    float factor = 0;
    if (lane_index() == 0)
      factor = options.advance(state.row(row), squares / static_cast<float>(columns));
    factor = __shfl_sync(all_lanes, factor, 0);
    for (Index i = lane_index(); i < columns; i += warp_size)
      values[i] = options.kept * values[i] - factor * gradient[i];
  }
}

}  // namespace

void CudaBackend::adam(const Update& update, const Moments& moments, const Adam& options) {
  const bool packed = fit_wide_packs(update.values, update.gradient, moments.first, moments.second);
  launch(queue_, "apply_adam", packed ? apply_adam<wide> : apply_adam<1>,
         queue_.blocks_for(update.values.size() / (packed ? wide : 1)), update, moments, options,
         options.factors());
}

void CudaBackend::sgd(const Update& update, Matrix<float> velocity, const Sgd& options) {
  launch(queue_, "apply_sgd", apply_sgd, queue_.blocks_for(update.values.size()), update, velocity,
         options);
}

void CudaBackend::percent_delta(const Update& update, const PercentDelta& options) {
  const View<double> sum = summation_.spare_total();
  zero(sum);
  summation_.add(sum, RelativeGradients{update, options.epsilon}, update.values.size());
  if (update.is_split()) all_reduce(sum);
  launch(queue_, "apply_percent_delta", apply_percent_delta,
         queue_.blocks_for(update.values.size()), update, options, sum);
}

void CudaBackend::row_rms(const Update& update, Matrix<float> state, const RowRms& options) {
  launch(queue_, "apply_row_rms", apply_row_rms, queue_.blocks_for(update.values.rows * warp_size),
         update, state, options);
}

}  // namespace edgestep::cuda
