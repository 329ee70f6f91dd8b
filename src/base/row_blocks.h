#pragma once

#include <algorithm>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// Calls visit(rows, host) for a matrix's rows, about a megabyte of them at a time.
template <class Visit>
void for_each_row_block(Index all_rows, Index stride, const Visit& visit) {
  const Index rows = std::min(all_rows, divide_up(Index{1} << 18, stride));
  std::vector<float> buffer(rows * stride);
  for (Index first = 0; first < all_rows; first += rows) {
    const Index count = std::min(rows, all_rows - first);
    visit(RowRange{first, count}, Matrix<float>{buffer.data(), count, stride});
  }
}

}  // namespace edgestep
