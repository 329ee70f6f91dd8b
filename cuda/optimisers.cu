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

/// A warp for each row.
__global__ void __launch_bounds__(block_size) square_rows(Update update, View<float> squares) {
  for (Index row = thread_index() / warp_size; row < update.values.rows;
       row += thread_count() / warp_size) {
    const Index columns = update.touches(row) ? update.values.columns : 0;
    float sum = 0;
    for (Index i = lane_index(); i < columns; i += warp_size)
      sum += update.gradient(row, i) * update.gradient(row, i);
    sum = reduce_lanes(sum);
    if (lane_index() == 0) squares[row] = sum;
  }
}

/// Replaces each sum of squares by the row's factor.
__global__ void __launch_bounds__(block_size)
    advance_rows(Update update, Matrix<float> state, View<float> squares, RowRms options) {
  for (Index row = thread_index(); row < update.values.rows; row += thread_count()) {
    if (update.touches(row))
      squares[row] =
          options.advance(state.row(row), squares[row] / static_cast<float>(update.all_columns));
  }
}

template <int Size>
__global__ void __launch_bounds__(block_size)
    descend_rows(Update update, View<const float> factors, float kept) {
  const Index packs = update.values.columns / Size;
  for (Index item = thread_index(); item < update.values.rows * packs; item += thread_count()) {
    const Index row = item / packs;
    const Index column = item % packs * Size;
    if (!update.touches(row)) continue;
    auto value = Pack<Size>::load(&update.values(row, column));
    for (int i = 0; i < Size; ++i) value[i] *= kept;
    value.add(-factors[row], Pack<Size>::load(&update.gradient(row, column)));
    value.store(&update.values(row, column));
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

void CudaBackend::row_rms(const Update& update, Matrix<float> state, View<float> squares,
                          const RowRms& options) {
  const Index rows = update.values.rows;
  launch(queue_, "square_rows", square_rows, queue_.blocks_for(rows * warp_size), update, squares);
  if (update.is_split()) all_reduce(squares);
  launch(queue_, "advance_rows", advance_rows, queue_.blocks_for(rows), update, state, squares,
         options);
  const bool packed = fit_wide_packs(update.values, update.gradient);
  launch(queue_, "descend_rows", packed ? descend_rows<wide> : descend_rows<1>,
         queue_.blocks_for(update.values.size() / (packed ? wide : 1)), update, squares,
         options.kept);
}

}  // namespace edgestep::cuda
