#pragma once

#include "embedding/attributes/attribute_map.h"
#include "embedding/attributes/attribute_products.h"

namespace edgestep {

/// Fits a TableMap once, by ridge regression. Conjugate gradients solve that with sparse
/// products alone. Nothing is allocated on the device before run().
class MapFitting {
 public:
  /// The attributes must outlive the fitting.
  MapFitting(Backend& backend, const Attributes& attributes, Index dimension);

  const MemoryPlan& plan() const { return plan_; }
  /// Each node has its count of `edges`, and each listed node a row of `vectors`.
  TableMap run(const std::vector<Node>& edges, Matrix<const float> vectors);

 private:
  /// A matrix on the host, with a row for each attribute and `width_` columns.
  using ByColumn = std::vector<float>;

  Matrix<float> rows_of(ByColumn& values) const {
    return as_matrix(view_of(values), attributes_.rows.columns, width_);
  }
  void apply_normal_matrix(const ByColumn& from, ByColumn& to) const;
  void descend(Matrix<const float> vectors, const std::vector<float>& node_weights, int steps);
  double explained_share(Matrix<const float> vectors, const std::vector<Node>& nodes);

  Backend& backend_;
  const Attributes& attributes_;
  Index width_;  ///< the dimension and its padding
  MemoryPlan plan_;
  AttributeProducts products_;
  Buffer<float> by_column_;
  Buffer<float> by_node_;
  ByColumn solution_;
};

}  // namespace edgestep
