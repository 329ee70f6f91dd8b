// A thread takes a row of a loss, since a row has few outputs.
#include "cuda_backend.cuh"

namespace edgestep::cuda {
namespace {

template <class Loss>
__global__ void __launch_bounds__(block_size, 1)
    differentiate(Loss loss, Matrix<float> gradient, Matrix<float> terms) {
  for (Index row = thread_index(); row < terms.rows; row += thread_count())
    differentiate_row(loss, row, gradient.row(row), terms.row(row));
}

/// A block for each column.
__global__ void __launch_bounds__(block_size)
    add_columns(Matrix<const float> terms, View<double> sums) {
  double sum = 0;
  for (Index row = threadIdx.x; row < terms.rows; row += block_size) sum += terms(row, blockIdx.x);
  sum = reduce_block(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] += sum;
}

__global__ void __launch_bounds__(block_size)
    divide_by_weight(View<const double> sums, View<float> gradients, View<double> totals) {
  const auto factor = static_cast<float>(sums[1] > 0 ? 1 / sums[1] : 1);
  for (Index i = thread_index(); i < gradients.size; i += thread_count()) gradients[i] *= factor;
  if (thread_index() < sums.size) totals[thread_index()] += sums[thread_index()];
}

}  // namespace

void CudaBackend::cross_entropy(const CrossEntropy& loss, Matrix<float> gradient,
                                Matrix<float> terms) {
  launch(queue_, "cross_entropy", differentiate<CrossEntropy>, queue_.blocks_for(terms.rows), loss,
         gradient, terms);
}

void CudaBackend::regression_loss(const RegressionLoss& loss, Matrix<float> gradient,
                                  Matrix<float> terms) {
  launch(queue_, "regression_loss", differentiate<RegressionLoss>, queue_.blocks_for(terms.rows),
         loss, gradient, terms);
}

void CudaBackend::add_terms(Matrix<const float> terms, View<double> sums) {
  launch(queue_, "add_columns", add_columns, terms.columns, terms, sums);
}

void CudaBackend::average_step(View<const double> sums, View<float> gradients,
                               View<double> totals) {
  launch(queue_, "divide_by_weight", divide_by_weight, queue_.blocks_for(gradients.size), sums,
         gradients, totals);
}

}  // namespace edgestep::cuda
