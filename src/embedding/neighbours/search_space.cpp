#include "embedding/neighbours/search_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"

namespace edgestep {

float SearchVectors::lift(Index i, float* out) const {
  const Index columns = values.columns;
  std::copy_n(values.row(i), columns, out);
  for (Index column = 0; column < origin.size; ++column) out[column] -= origin[column];
  out[columns] = 1;
  const float square = std::transform_reduce(out, out + columns, out, 0.0F);
  if (!as_directions || square == 0) return square;
  const float scale = 1 / std::sqrt(square);
  for (Index column = 0; column < columns; ++column) out[column] *= scale;
  return 1;
}

SearchTable::SearchTable(Backend& backend, MemoryPlan& plan, Index rows, Index columns)
    : mirror_(backend, plan, "neighbours", rows * (columns + 1)) {
  plan.count_on_host(rows * (columns + 2) * Index{sizeof(float)});
}

void SearchTable::fill(const SearchVectors& vectors, View<const Node> chosen, bool for_distances) {
  const Index columns = vectors.values.columns;
  values_.resize(chosen.size * (columns + 1));
  const Matrix<float> rows = as_matrix(view_of(values_), chosen.size, columns + 1);
  parallel_each(rows.rows, rows_per_task(columns), [&](Index i) {
    const float square = vectors.lift(chosen[i], rows.row(i));
    rows(i, columns) = for_distances ? -square / 2 : 0;
  });
  all_rows_.resize(rows.rows);
  std::iota(all_rows_.begin(), all_rows_.end(), 0);
  on_host_ = rows;
  on_device_ = as_matrix(mirror_.show(values_), rows.rows, rows.columns);
}

std::vector<float> middle_of(Matrix<const float> rows) {
  constexpr Index most_samples = 1024;
  const Index step = divide_up(rows.rows, most_samples);
  std::vector<float> middle(rows.columns);
  std::vector<float> samples(divide_up(rows.rows, step));
  const auto median = samples.begin() + std::ssize(samples) / 2;
  for (Index column = 0; column < rows.columns; ++column) {
    for (Index i = 0; i < std::ssize(samples); ++i) samples[i] = rows(i * step, column);
    std::ranges::nth_element(samples, median);
    middle[column] = *median;
  }
  return middle;
}

}  // namespace edgestep
