// With g = gradient · activation′, own[i] gets g[i], relative[i] gets −g[i], and the neighbour that
// won each channel gets that channel of g[i] added to its `relative`.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/parallel_graphs.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/scatter_max.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

void pass_activation(Neighbours neighbours, Maxima maxima, Matrix<const float> gradient,
                     MessageGradients out, Index begin, Index end) {
  const Floats tag;
  for (Index node = begin; node < end; ++node) {
    const auto present = hn::Set(tag, neighbours.of(node).empty() ? 0.0F : 1.0F);
    for (Index column = 0; column < gradient.columns; column += lanes()) {
      const auto slope =
          derivative(tag, maxima.activation, hn::LoadU(tag, &maxima.out(node, column)));
      const auto passed = hn::Mul(hn::Mul(present, slope), hn::LoadU(tag, &gradient(node, column)));
      hn::StoreU(passed, tag, &out.own(node, column));
      hn::StoreU(hn::Neg(passed), tag, &out.relative(node, column));
    }
  }
}

/// Each channel goes to a row of its own, and the hardware's scatters are slower than this loop.
void add_to_winners(Neighbours neighbours, Matrix<const Winner> winners, Matrix<const float> passed,
                    Matrix<float> sums, Index begin, Index end) {
  constexpr Index ahead = 4;
  for (Index place = begin; place < end; ++place) {
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    if (place + ahead < end) {
      const Index later = neighbours.node_at(place + ahead);
      prefetch_row(as_matrix(neighbours.of(later), 1, sources.size), 0);
      prefetch_row(winners, later);
      prefetch_row(passed, later);
      prefetch_row(sums, later);
    }
    if (sources.empty()) continue;
    const Winner* positions = winners.row(centre);
    const float* values = passed.row(centre);
    for (Index first = 0; first < sums.columns; first += row_alignment) {
      HWY_UNROLL(16)
      for (Index i = 0; i < row_alignment; ++i) {
        sums(sources[positions[first + i]], first + i) += values[first + i];
      }
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(pass_activation);
HWY_EXPORT(add_to_winners);

void CpuBackend::scatter_max(const Neighbours& neighbours, View<std::byte> /*reversed*/,
                             const Maxima& maxima, Matrix<const float> gradient,
                             const MessageGradients& out, Scratch /*scratch*/) {
  parallel_blocks(gradient.rows, rows_per_task(gradient.columns), [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(pass_activation)(neighbours, maxima, gradient, out, begin, end);
  });
  parallel_scatter(neighbours.graph_offsets, gradient.columns,
                   [&](Index begin, Index end, Index column, Index count) {
                     const auto add = HWY_DYNAMIC_DISPATCH(add_to_winners);
                     add(neighbours, maxima.winners.with_columns(column, count),
                         out.own.with_columns(column, count),
                         out.relative.with_columns(column, count), begin, end);
                   });
}

}  // namespace edgestep
#endif
