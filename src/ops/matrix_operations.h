#pragma once

#include "ops/graph_operations.h"

namespace edgestep {

/// out = op(a) · op(b), where op transposes if asked to.
struct Product {
  Matrix<const float> a;
  Matrix<const float> b;
  bool transpose_a = false;
  bool transpose_b = false;
  bool accumulate = false;  ///< add to `out`, rather than replace it

  Index depth() const { return transpose_a ? a.rows : a.columns; }

  void check(const Matrix<float>& out) const {
    if (out.rows == (transpose_a ? a.columns : a.rows) &&
        out.columns == (transpose_b ? b.rows : b.columns) &&
        depth() == (transpose_b ? b.columns : b.rows)) {
      return;
    }
    const auto shape = [](const auto& matrix, bool transposed) {
      return "[" + std::to_string(matrix.rows) + ", " + std::to_string(matrix.columns) +
             (transposed ? "] transposed" : "]");
    };
    throw Error("gemm: " + shape(a, transpose_a) + " times " + shape(b, transpose_b) +
                " does not give " + shape(out, false));
  }
};

class MatrixOperations {
 public:
  virtual ~MatrixOperations() = default;

  /// Fills `out` uniformly from [-bound, bound], identically on every device. Row i is item i.
  /// Its columns are those of a wider table, from `first_column` on.
  virtual void fill_uniform(Matrix<float> out, float bound, RandomStream random,
                            Index first_column) = 0;

  /// to = from, and to += from. A stride of 0 repeats one row of `from`.
  virtual void copy(Matrix<const float> from, Matrix<float> to) = 0;
  virtual void add(Matrix<const float> from, Matrix<float> to) = 0;

  virtual void gemm(const Product& product, Matrix<float> out, Scratch scratch) = 0;
  /// Enough for any product that is no larger.
  virtual Index gemm_scratch_bytes(Index rows, Index columns, Index depth) = 0;

  /// out = sparse · dense. The sparse matrix has at least one entry.
  virtual void spmm(const SparseMatrix& sparse, Matrix<const float> dense, Matrix<float> out,
                    Scratch scratch) = 0;
  virtual Index spmm_scratch_bytes(Index size, Index entries, Index columns) = 0;
};

}  // namespace edgestep
