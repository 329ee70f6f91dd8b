#include "embedding/attributes/sparse_rows.h"

#include <algorithm>
#include <utility>

namespace edgestep {

void SparseRows::tidy() {
  std::vector<std::pair<Node, float>> row;
  Index kept = 0;
  for (Index i = 0, first = 0; i < rows(); ++i) {
    heartbeat_in_loop(i);
    row.clear();
    for (; first < offsets[i + 1]; ++first) row.emplace_back(indices[first], values[first]);
    const auto column_of = &std::pair<Node, float>::first;
    if (!std::ranges::is_sorted(row, {}, column_of)) std::ranges::stable_sort(row, {}, column_of);
    for (auto entry = row.begin(); entry != row.end();) {
      indices[kept] = entry->first;
      values[kept] = 0;
      for (; entry != row.end() && entry->first == indices[kept]; ++entry)
        values[kept] += entry->second;
      if (values[kept] != 0) ++kept;
    }
    offsets[i + 1] = kept;
  }
  indices.resize(kept);
  values.resize(kept);
}

SparseRows SparseRows::transposed(const std::vector<float>& weights) const {
  return grouped(columns, std::ssize(weights), [&](const auto& emit) {
    for (Node row = 0; row < std::ssize(weights); ++row)
      for_each_in(row, [&](Node column, float value) { emit(column, row, weights[row] * value); });
  });
}

void SparseRows::add_product(Index row, float scale, Matrix<const float> dense, float* out) const {
  for_each_in(row, [&](Node column, float value) {
    const float* const from = dense.row(column);
    const float factor = scale * value;
    for (Index i = 0; i < dense.columns; ++i) out[i] += factor * from[i];
  });
}

}  // namespace edgestep
