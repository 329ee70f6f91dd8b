// Moves a table between the host, where it is whole, and the devices of the ranks that share it.
#pragma once

#include <algorithm>

#include "base/row_blocks.h"
#include "runtime/memory.h"
#include "runtime/ranks.h"

namespace edgestep {

/// Which rows of a table a rank holds.
struct RowShare {
  static RowShare whole(Index rows) { return {{0, rows}, rows, false}; }

  /// How many of this rank's rows come before a row of the table.
  Index own_before(Index row) const {
    return std::min(own.count, divide_up(std::max<Index>(0, row - own.first), own.step));
  }

  RowRange own;
  Index total = 0;
  bool is_split = false;  ///< if false, every rank holds every row
};

/// Fills `host`, which has no gaps, with the table's rows from `first` on. `device` has this rank's
/// rows, and all ranks call this together.
inline void gather_rows(Ranks& ranks, Memory& memory, ConstMixed device, const RowShare& share,
                        Index first, Matrix<float> host) {
  const Index begin = share.own_before(first);
  const Index count = share.own_before(first + host.rows) - begin;
  if (share.is_split) std::fill_n(host.data, host.size(), 0.0F);
  if (count > 0) {
    memory.download(device.with_rows({begin, count}),
                    host.with_rows({share.own[begin] - first, count, share.own.step}));
  }
  if (share.is_split) ranks.sum(View<float>{host.data, host.size()});
}

/// Fills `device` with this rank's rows, and their padding with zeros. read(rows) returns some
/// consecutive rows of the whole table.
template <class Read>
void upload_own_rows(Memory& memory, Mixed device, const RowShare& share, const Read& read) {
  const Index step = share.own.step;
  for_each_row_block(device.rows, device.stride, [&](RowRange rows, Matrix<float> host) {
    const Matrix<const float> span = read({share.own[rows.first], (rows.count - 1) * step + 1});
    for (Index i = 0; i < host.rows; ++i)
      std::copy_n(span.row(i * step), device.columns, host.row(i));
    memory.upload_rows(host.data, device.with_rows(rows));
  });
}

}  // namespace edgestep
