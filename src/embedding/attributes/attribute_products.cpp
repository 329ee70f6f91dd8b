#include "embedding/attributes/attribute_products.h"

#include <algorithm>

namespace edgestep {
namespace {

/// A SparseMatrix also serves operations that write one, but spmm() only reads it.
template <class T>
View<T> as_operand(View<const T> values) {
  return {const_cast<T*>(values.data), values.size};  // NOLINT(*-const-cast)
}

}  // namespace

AttributeProducts::ShownRows::ShownRows(Backend& backend, MemoryPlan& plan, Index rows,
                                        Index entries)
    : row_count_(rows),
      lists_rows_(!backend.is_host()),  // Only CUDA reads each entry's row.
      offsets_(backend, plan, "attributes", rows + 1),
      rows_(backend, plan, "attributes", entries),
      columns_(backend, plan, "attributes", entries),
      values_(backend, plan, "attributes", entries) {}

void AttributeProducts::ShownRows::show(const SparseRows& matrix) {
  const Index entries = matrix.offsets[row_count_];
  std::vector<Node> rows;
  for (Node row = 0; lists_rows_ && row < row_count_; ++row)
    rows.resize(matrix.offsets[row + 1], row);
  on_device = {as_operand(offsets_.show(view_of(matrix.offsets).part(0, row_count_ + 1))),
               as_operand(rows_.show(rows)),
               as_operand(columns_.show(view_of(matrix.indices).part(0, entries))),
               as_operand(values_.show(view_of(matrix.values).part(0, entries)))};
}

AttributeProducts::AttributeProducts(Backend& backend, MemoryPlan& plan,
                                     const Attributes& attributes, Index width)
    : backend_(backend),
      rows_(attributes.rows),
      entries_(rows_.offsets[attributes.listed_nodes]),
      forward_(backend, plan, attributes.listed_nodes, entries_),
      backward_(backend, plan, rows_.columns, entries_),
      scratch_(plan.reserve_scratch(backend.spmm_scratch_bytes(
          std::max(attributes.listed_nodes, rows_.columns), entries_, width))) {
  plan.count_on_host(rows_.columns * Index{sizeof(Index)} +
                     (backend.is_host() ? 2 : 3) * entries_ * Index{sizeof(float)});
}

void AttributeProducts::start(const std::vector<float>& weights) {
  if (transposed_.rows() == 0) forward_.show(rows_);
  transposed_ = {};  // Two transposes at once would exceed the plan.
  transposed_ = rows_.transposed(weights);
  backward_.show(transposed_);
}

void AttributeProducts::multiply(Matrix<const float> by_column, Matrix<float> by_node) const {
  backend_.spmm(forward_.on_device, by_column, by_node, scratch_.get());
}

void AttributeProducts::multiply_transposed(Matrix<const float> by_node,
                                            Matrix<float> by_column) const {
  backend_.spmm(backward_.on_device, by_node, by_column, scratch_.get());
}

}  // namespace edgestep
