#include "embedding/embedders/spectral/axis_finder.h"

#include <algorithm>

#include "embedding/embedders/spectral/principal_axes.h"

namespace edgestep {

AxisFinder::AxisFinder(Backend& backend, MemoryPlan& plan, Index rows, Index columns,
                       Index host_columns)
    : backend_(backend),
      mean_(plan.reserve<float>("whitening", columns)),
      square_(plan.reserve<float>("whitening", columns, columns)),
      block_(plan.reserve<float>("whitening", std::min<Index>(rows, 8192), host_columns)),
      scratch_(plan.reserve_scratch(std::max({backend.gemm_scratch_bytes(columns, columns, rows),
                                              backend.gemm_scratch_bytes(rows, columns, columns),
                                              backend.sum_rows_scratch_bytes(columns)}))) {
  plan.count_on_host(4 * square_.view().size * Index{sizeof(double)});  // LAPACK's matrices
}

std::vector<float> AxisFinder::mean_of(Matrix<const float> rows) const {
  const View<float> sums = mean_.view().part(0, rows.columns);
  std::vector<float> mean(rows.columns);
  backend_.sum_rows(rows, sums.data, scratch_.get());
  backend_.download(sums, mean.data());
  for (float& sum : mean) sum /= static_cast<float>(rows.rows);
  return mean;
}

Matrix<const float> AxisFinder::find(const Views& views, double power, Index axes) const {
  const Matrix<float> rows = views.table;
  std::vector<float> shift = mean_of(rows);
  for (float& mean : shift) mean = -mean;
  backend_.add({upload(backend_, shift, mean_).data, rows.rows, rows.columns, 0}, rows);
  return axes_about_zero(views, power, axes);
}

Matrix<const float> AxisFinder::axes_about_zero(const Views& views, double power,
                                                Index axes) const {
  const Matrix<float> rows = views.table;
  const Index size = rows.columns;
  const Matrix<float> moments = as_matrix(square_.view(), size, size);
  backend_.gemm({rows, rows, true}, moments, scratch_.get());
  std::vector<float> host(moments.size());
  backend_.download(View<float>{moments.data, moments.size()}, host.data());
  // Weighing the moments and the map has the effect of weighing the table, without a pass over it.
  const std::vector<float>& weights = views.weights;
  for (Index i = 0; i < std::ssize(weights); ++i) {
    for (Index j = 0; j < size; ++j) host[i * size + j] *= weights[i] * weights[j];
  }
  const Index columns = round_up(axes, row_alignment);
  std::vector<float> map =
      principal_axes(as_matrix(view_of(host), size, size), rows.rows, power, axes, columns);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    for (Index j = 0; j < columns; ++j) map[i * columns + j] *= weights[i];
  }
  return as_matrix(upload(backend_, map, square_), size, columns);
}

void AxisFinder::add_from_host(Matrix<const float> host, Matrix<float> table) const {
  const Index block_rows = block_.matrix().rows;
  std::vector<float> padded(block_rows * table.columns);
  for (Index first = 0; first < table.rows; first += block_rows) {
    const RowRange rows{first, std::min(block_rows, table.rows - first)};
    for (Index i = 0; i < rows.count; ++i)
      std::copy_n(host.row(rows[i]), host.columns, &padded[i * table.columns]);
    backend_.add(as_matrix(upload(backend_, padded, block_), rows.count, table.columns),
                 table.with_rows(rows));
  }
}

void AxisFinder::project_to_host(const Views& views, Matrix<float> host) const {
  const Matrix<const float> map = find(views, 0, host.columns);
  for (Index first = 0; first < host.rows; first += block_.matrix().rows) {
    const RowRange rows{first, std::min(block_.matrix().rows, host.rows - first)};
    const Matrix<float> block = block_.matrix().top(rows.count);
    backend_.gemm({views.table.with_rows(rows), map}, block, scratch_.get());
    backend_.download<float>(block.with_columns(0, host.columns), host.with_rows(rows));
  }
}

}  // namespace edgestep
