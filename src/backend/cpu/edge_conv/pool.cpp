#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/edge_conv/parallel_graphs.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/edge_conv/pool.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/edge_conv/normalised-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// A group is pooled this many columns at a time, whose results wait in float32.
constexpr Index pooled_columns = 256;

/// Sums one vector of columns over rows that need no norm or activation. It prefetches as
/// NormalisedColumns does.
template <class T>
HWY_INLINE hn::Vec<Floats> sum_plain(Matrix<T> rows, Index first, Index last, Index column) {
  auto sum = hn::Zero(Floats{});
  const Index ahead = OutputGradient::group_rows * rows.stride;
  const T* values = &rows(first, column);
  HWY_UNROLL(4)
  for (Index row = first; row < last; ++row, values += rows.stride) {
    __builtin_prefetch(values + ahead, 0, 2);
    sum += load(values);
  }
  return sum;
}

/// sums += scale · the sum of the rows. Summing short strips first keeps the rounding error small.
HWY_INLINE void add_scaled(const Normalised& rows, Index begin, Index end, float scale,
                           Index first_column, View<float> sums) {
  const bool is_plain =
      !rows.coefficients.exist() && rows.activation.kind == Activation::Kind::none;
  for (Index first = begin; first < end; first += OutputGradient::group_rows) {
    const Index last = std::min(first + OutputGradient::group_rows, end);
    for (Index i = 0; i < sums.size; i += lanes()) {
      const Index column = first_column + i;
      auto sum = hn::Zero(Floats{});
      if (is_plain) {
        sum = rows.z.is_bfloat16() ? sum_plain(rows.z.as<Bfloat16>(), first, last, column)
                                   : sum_plain(rows.z.as<float>(), first, last, column);
      } else {
        const NormalisedColumns values(rows, column);
        for (Index row = first; row < last; ++row) sum += values[row];
      }
      store(hn::MulAdd(hn::Set(Floats{}, scale), sum, load(&sums[i])), &sums[i]);
    }
  }
}

HWY_INLINE void find_extremes(const Normalised& rows, Extent extent, bool lowest,
                              Index first_column, View<float> extremes, Node* winners) {
  const hn::Rebind<Node, Floats> tag;
  for (Index first = extent.begin; first < extent.end; first += OutputGradient::group_rows) {
    const Index last = std::min(first + OutputGradient::group_rows, extent.end);
    for (Index i = 0; i < extremes.size; i += lanes()) {
      const NormalisedColumns values(rows, first_column + i);
      const bool starts = first == extent.origin;
      auto best = starts ? values[first] : load(&extremes[i]);
      auto winner = starts ? hn::Zero(tag) : hn::LoadU(tag, winners + i);
      for (Index row = first; row < last; ++row) {
        const auto offered = values[row];
        const auto wins =
            hn::Or(lowest ? hn::Lt(offered, best) : hn::Gt(offered, best), hn::IsNaN(offered));
        winner = hn::IfThenElse(hn::RebindMask(tag, wins),
                                hn::Set(tag, static_cast<Node>(row - extent.origin)), winner);
        best = hn::IfThenElse(wins, offered, best);
      }
      store(best, &extremes[i]);
      hn::StoreU(winner, tag, winners + i);
    }
  }
}

void pool_group(Pool pool, Index group, Normalised rows, Mixed out) {
  const Extent extent = pool.extent(group, rows.z.rows);
  HWY_ALIGN float memory[pooled_columns];
  for (Index first = 0; first < out.columns; first += pooled_columns) {
    const View<float> results{memory, std::min(pooled_columns, out.columns - first)};
    for (Index i = 0; i < results.size; i += lanes())
      store(extent.continues() ? load(out, group, first + i) : hn::Zero(Floats{}), &results[i]);
    if (has_winners(pool.kind)) {
      find_extremes(rows, extent, pool.kind == Pooling::min, first, results,
                    &pool.winners(group, first));
    } else {
      add_scaled(rows, extent.begin, extent.end, pool.scale(extent), first, results);
    }
    for (Index i = 0; i < results.size; i += lanes())
      store(load(&results[i]), out, group, first + i);
  }
}

void pool_backward_group(Pool pool, Index group, ConstMixed gradient, Mixed rows, bool accumulate) {
  const hn::Rebind<Node, Floats> tag;
  const Extent extent = pool.extent(group, rows.rows);
  const auto scale = hn::Set(Floats{}, pool.scale(extent));
  for (Index row = extent.begin; row < extent.end; ++row) {
    const auto place = hn::Set(tag, static_cast<Node>(row - extent.origin));
    for (Index column = 0; column < rows.columns; column += lanes()) {
      auto share = scale * load(gradient, group, column);
      if (has_winners(pool.kind)) {
        const auto won = hn::Eq(hn::LoadU(tag, &pool.winners(group, column)), place);
        share = hn::IfThenElseZero(hn::RebindMask(Floats{}, won), share);
      }
      store(accumulate ? share + load(rows, row, column) : share, rows, row, column);
    }
  }
}

void sum_all_rows(ConstMixed rows, View<float> sums) {
  std::fill(sums.begin(), sums.end(), 0.0F);
  add_scaled({rows}, 0, rows.rows, 1, 0, sums);
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(pool_group);
HWY_EXPORT(pool_backward_group);
HWY_EXPORT(sum_all_rows);

namespace {

constexpr Index most_partial_sums = 64;

}  // namespace

void CpuBackend::pool(const Pool& pool, const Normalised& rows, Mixed groups) {
  parallel_each(groups.rows, groups_per_task(groups.rows, rows.z.rows), [&](Index group) {
    HWY_DYNAMIC_DISPATCH(pool_group)(pool, group, rows, groups);
  });
}

void CpuBackend::pool_backward(const Pool& pool, ConstMixed groups, Mixed rows, bool accumulate) {
  parallel_each(groups.rows, groups_per_task(groups.rows, rows.rows), [&](Index group) {
    HWY_DYNAMIC_DISPATCH(pool_backward_group)(pool, group, groups, rows, accumulate);
  });
}

Index CpuBackend::sum_rows_scratch_bytes(Index channels) {
  return most_partial_sums * channels * Index{sizeof(float)};
}

void CpuBackend::sum_rows(ConstMixed rows, float* out, Scratch scratch) {
  const auto sum = HWY_DYNAMIC_DISPATCH(sum_all_rows);
  const Index block = std::max<Index>(1024, divide_up(rows.rows, most_partial_sums));
  const Matrix<float> partial = scratch.take<float>(divide_up(rows.rows, block), rows.columns);
  parallel_blocks(rows.rows, block, [&](Index begin, Index end) {
    sum(rows.with_rows({begin, end - begin}), {partial.row(begin / block), rows.columns});
  });
  sum(partial, {out, rows.columns});
}

}  // namespace edgestep
#endif
