// Operations on dense matrices that have a row for each node, such as the embeddings.
#pragma once

#include "base/mixed.h"
#include "ops/embedding/graph_operations.h"

namespace edgestep {

class RowOperations {
 public:
  virtual ~RowOperations() = default;

  /// Fills `out` uniformly from [-bound, bound], identically on every device. Row i draws the
  /// numbers of items[i].
  virtual void fill_uniform(Mixed out, float bound, RandomStream random, RowRange items) = 0;

  /// Scales each row to length 1. A row of zeros stays as it is.
  virtual void unit_rows(Matrix<float> rows) = 0;

  /// out = sparse · dense. The sparse matrix has at least one entry, and need not be square.
  virtual void spmm(const SparseMatrix& sparse, Matrix<const float> dense, Matrix<float> out,
                    Scratch scratch) = 0;
  /// Computes spmm() without a device's library, which cannot index every size. spmm() comes here
  /// by itself, so only tests and timings call this.
  virtual void spmm_of_any_size(const SparseMatrix& sparse, Matrix<const float> dense,
                                Matrix<float> out, Scratch scratch) {
    spmm(sparse, dense, out, scratch);
  }
  /// The scratch memory for either form of spmm(), at exactly this shape. `size` is the longer
  /// side of the sparse matrix.
  virtual Index spmm_scratch_bytes(Index size, Index entries, Index columns) = 0;
};

}  // namespace edgestep
