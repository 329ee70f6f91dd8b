#pragma once

#include "formats/arrays/array.h"

namespace edgestep {

/// table[rows], as an array of the nodes, so that a formula can read it as any other. A node whose
/// row the table lacks gets NaN, since padding and cut nodes may hold anything.
class LookedUpArray final : public Array {
 public:
  /// The first `dimensions` of `rows` count the nodes, and `column` is among the rest. The values
  /// of `table` must outlive this.
  LookedUpArray(Matrix<const double> table, const Array& rows, Index dimensions, Index column);

  void read_into(Index first, Index count, Numbers values, int axis) const override;
  Index resident_bytes() const override { return 0; }

 private:
  Matrix<const double> table_;
  const Array& rows_;
  Index stride_;
  Index column_;
};

}  // namespace edgestep
