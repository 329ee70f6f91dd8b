#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

namespace edgestep {
namespace {

template <class Loss>
void differentiate_rows(const Loss& loss, Matrix<float> gradient, Matrix<float> terms) {
  parallel_each(terms.rows, 256, [&](Index row) {
    differentiate_row(loss, row, gradient.row(row), terms.row(row));
  });
}

}  // namespace

void CpuBackend::cross_entropy(const CrossEntropy& loss, Matrix<float> gradient,
                               Matrix<float> terms) {
  differentiate_rows(loss, gradient, terms);
}

void CpuBackend::regression_loss(const RegressionLoss& loss, Matrix<float> gradient,
                                 Matrix<float> terms) {
  differentiate_rows(loss, gradient, terms);
}

void CpuBackend::add_terms(Matrix<const float> terms, View<double> sums) {
  for (Index row = 0; row < terms.rows; ++row) {
    for (Index i = 0; i < terms.columns; ++i) sums[i] += terms(row, i);
  }
}

void CpuBackend::average_step(View<const double> sums, View<float> gradients, View<double> totals) {
  const auto factor = static_cast<float>(sums[1] > 0 ? 1 / sums[1] : 1);
  parallel_blocks(gradients.size, Index{1} << 16, [&](Index begin, Index end) {
    for (float& gradient : gradients.part(begin, end - begin)) gradient *= factor;
  });
  for (Index i = 0; i < sums.size; ++i) totals[i] += sums[i];
}

}  // namespace edgestep
