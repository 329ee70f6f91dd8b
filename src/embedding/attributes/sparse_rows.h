#pragma once

#include <vector>

#include "base/counting_sort.h"

namespace edgestep {

/// A sparse matrix on the host. Each row's columns are distinct and in order.
struct SparseRows {
  /// `for_each_entry(emit)` calls emit(row, column, value) in any order, as counting_sort() asks.
  /// Entries in one place add up, and zeros are dropped.
  template <class ForEachEntry>
  static SparseRows of_entries(Index rows, Index columns, const ForEachEntry& for_each_entry) {
    SparseRows matrix = grouped(rows, columns, for_each_entry);
    matrix.tidy();
    return matrix;
  }

  Index rows() const { return std::ssize(offsets) - 1; }
  Index entries() const { return std::ssize(values); }
  Index bytes() const { return view_of(offsets).bytes() + 2 * view_of(values).bytes(); }
  bool is_empty(Index row) const { return offsets[row] == offsets[row + 1]; }

  /// These two build a matrix row by row.
  void add(Index column, float value) {
    indices.push_back(static_cast<Node>(column));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(entries()); }

  /// Calls visit(column, value) for a row's entries.
  template <class Visit>
  void for_each_in(Index row, const Visit& visit) const {
    for (Index at = offsets[row]; at < offsets[row + 1]; ++at) visit(indices[at], values[at]);
  }

  /// The transpose of as many rows as there are weights, each times its weight. Zeros stay.
  SparseRows transposed(const std::vector<float>& weights) const;
  /// out += scale · (this matrix's row) · dense
  void add_product(Index row, float scale, Matrix<const float> dense, float* out) const;

  Index columns = 0;
  std::vector<Index> offsets{0};
  std::vector<Node> indices;
  std::vector<float> values;

 private:
  template <class ForEachEntry>
  static SparseRows grouped(Index rows, Index columns, const ForEachEntry& for_each_entry) {
    SparseRows matrix{columns, std::vector<Index>(rows + 1)};
    Index count = 0;
    for_each_entry([&](auto... /*entry*/) { ++count; });
    matrix.indices.resize(count);
    matrix.values.resize(count);
    counting_sort(view_of(matrix.offsets), for_each_entry,
                  [&](Index at, Node /*row*/, Node column, float value) {
                    matrix.indices[at] = column;
                    matrix.values[at] = value;
                  });
    return matrix;
  }

  void tidy();
};

}  // namespace edgestep
