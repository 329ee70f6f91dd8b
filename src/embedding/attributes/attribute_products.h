#pragma once

#include "embedding/attributes/attributes.h"
#include "embedding/ranking/mirror.h"

namespace edgestep {

/// The matrix X of the listed nodes' attributes and its transpose, on a device.
class AttributeProducts {
 public:
  /// The attributes must outlive this. The dense matrices will have `width` columns.
  AttributeProducts(Backend& backend, MemoryPlan& plan, const Attributes& attributes, Index width);

  /// Call once the plan is allocated, and again to change the listed nodes' weights D.
  void start(const std::vector<float>& weights);
  /// Xᵀ D, on the host.
  const SparseRows& transposed() const { return transposed_; }

  /// by_node = X · by_column
  void multiply(Matrix<const float> by_column, Matrix<float> by_node) const;
  /// by_column = Xᵀ D · by_node
  void multiply_transposed(Matrix<const float> by_node, Matrix<float> by_column) const;

 private:
  /// Shows the device the first rows of a matrix.
  class ShownRows {
   public:
    ShownRows(Backend& backend, MemoryPlan& plan, Index rows, Index entries);
    void show(const SparseRows& matrix);

    SparseMatrix on_device;

   private:
    Index row_count_;
    bool lists_rows_;
    Mirror<Index> offsets_;
    Mirror<Node> rows_;
    Mirror<Node> columns_;
    Mirror<float> values_;
  };

  Backend& backend_;
  const SparseRows& rows_;
  Index entries_;
  SparseRows transposed_;
  ShownRows forward_;
  ShownRows backward_;
  SharedScratch scratch_;
};

}  // namespace edgestep
