#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/pool.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// out += scale · the sum of the rows. Summing short strips first keeps the rounding error small.
void add_scaled(Matrix<const float> rows, float scale, float* out) {
  constexpr Index strip = 32;
  const Floats tag;
  for (Index first = 0; first < rows.rows; first += strip) {
    const Index last = std::min(first + strip, rows.rows);
    for (Index column = 0; column < rows.columns; column += lanes()) {
      auto sum = hn::Zero(tag);
      for (Index row = first; row < last; ++row) sum += hn::LoadU(tag, &rows(row, column));
      hn::StoreU(hn::MulAdd(hn::Set(tag, scale), sum, hn::LoadU(tag, out + column)), tag,
                 out + column);
    }
  }
}

void find_extremes(Matrix<const float> rows, Extent extent, bool lowest, float* out,
                   Node* winners) {
  const Floats tag;
  const hn::Rebind<Node, Floats> place_tag;
  if (!extent.continues()) {
    std::copy_n(rows.row(extent.begin), rows.columns, out);
    std::fill_n(winners, rows.columns, 0);
  }
  for (Index row = extent.begin; row < extent.end; ++row) {
    const auto place = hn::Set(place_tag, static_cast<Node>(row - extent.origin));
    for (Index column = 0; column < rows.columns; column += lanes()) {
      const auto offered = hn::LoadU(tag, &rows(row, column));
      const auto best = hn::LoadU(tag, out + column);
      const auto wins =
          hn::Or(lowest ? hn::Lt(offered, best) : hn::Gt(offered, best), hn::IsNaN(offered));
      const auto winner = hn::LoadU(place_tag, winners + column);
      hn::StoreU(hn::IfThenElse(hn::RebindMask(place_tag, wins), place, winner), place_tag,
                 winners + column);
      hn::StoreU(hn::IfThenElse(wins, offered, best), tag, out + column);
    }
  }
}

void pool_group(Pool pool, Index group, Matrix<const float> rows, float* out) {
  const Extent extent = pool.extent(group, rows.rows);
  if (has_winners(pool.kind) && extent.size > 0) {
    return find_extremes(rows, extent, pool.kind == Pooling::min, out, pool.winners.row(group));
  }
  if (!extent.continues()) std::fill_n(out, rows.columns, 0.0F);
  add_scaled(rows.with_rows({extent.begin, extent.end - extent.begin}), pool.scale(extent), out);
}

void pool_backward_group(Pool pool, Index group, const float* gradient, Matrix<float> rows,
                         bool accumulate) {
  const Floats tag;
  const hn::Rebind<Node, Floats> place_tag;
  const Extent extent = pool.extent(group, rows.rows);
  const auto scale = hn::Set(tag, pool.scale(extent));
  for (Index row = extent.begin; row < extent.end; ++row) {
    for (Index column = 0; column < rows.columns; column += lanes()) {
      auto share = hn::Mul(scale, hn::LoadU(tag, gradient + column));
      if (has_winners(pool.kind)) {
        const auto won = hn::Eq(hn::LoadU(place_tag, &pool.winners(group, column)),
                                hn::Set(place_tag, static_cast<Node>(row - extent.origin)));
        share = hn::IfThenElseZero(hn::RebindMask(tag, won), share);
      }
      if (accumulate) share += hn::LoadU(tag, &rows(row, column));
      hn::StoreU(share, tag, &rows(row, column));
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(add_scaled);
HWY_EXPORT(pool_group);
HWY_EXPORT(pool_backward_group);

namespace {

constexpr Index most_partial_sums = 64;

Index groups_per_task(Index groups, Index rows) {
  return divide_up(512 * groups, std::max<Index>(1, rows));
}

}  // namespace

void CpuBackend::pool(const Pool& pool, Matrix<const float> rows, Matrix<float> groups) {
  parallel_each(groups.rows, groups_per_task(groups.rows, rows.rows), [&](Index group) {
    HWY_DYNAMIC_DISPATCH(pool_group)(pool, group, rows, groups.row(group));
  });
}

void CpuBackend::pool_backward(const Pool& pool, Matrix<const float> groups, Matrix<float> rows,
                               bool accumulate) {
  parallel_each(groups.rows, groups_per_task(groups.rows, rows.rows), [&](Index group) {
    HWY_DYNAMIC_DISPATCH(pool_backward_group)(pool, group, groups.row(group), rows, accumulate);
  });
}

Index CpuBackend::sum_rows_scratch_bytes(Index channels) {
  return most_partial_sums * channels * Index{sizeof(float)};
}

void CpuBackend::sum_rows(Matrix<const float> rows, float* out, Scratch scratch) {
  const auto sum = [](Matrix<const float> some, float* total) {
    std::fill_n(total, some.columns, 0.0F);
    HWY_DYNAMIC_DISPATCH(add_scaled)(some, 1, total);
  };
  const Index block = std::max<Index>(1024, divide_up(rows.rows, most_partial_sums));
  const Matrix<float> partial = scratch.take<float>(divide_up(rows.rows, block), rows.columns);
  parallel_blocks(rows.rows, block, [&](Index begin, Index end) {
    sum(rows.with_rows({begin, end - begin}), partial.row(begin / block));
  });
  sum(partial, out);
}

}  // namespace edgestep
#endif
