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

/// Each channel goes to a row of its own, and the hardware's scatters are slower than this loop.
HWY_INLINE void add_to_winners(const float* passed, const Winner* positions, const Node* sources,
                               Matrix<float> sums) {
  auto* const bytes = reinterpret_cast<std::byte*>(sums.data);
  const Index row_bytes = sums.stride * Index{sizeof(float)};
  HWY_UNROLL(16)
  for (Index i = 0; i < row_alignment; ++i)
    reinterpret_cast<float*>(bytes + sources[positions[i]] * row_bytes)[i] += passed[i];
}

/// The centres come in the neighbours' order, so the sums that they reach are mostly in the cache.
void scatter_graphs(Neighbours neighbours, Maxima maxima, ConstMixed gradient, Mixed own,
                    Matrix<float> sums, RowRange nodes, RowRange columns) {
  const Index end = nodes.first + nodes.count;
  const Index end_column = columns.first + columns.count;
  for (Index node = nodes.first; node < end; ++node) {
    for (Index i = columns.first; i < end_column; i += lanes()) {
      __builtin_prefetch(&sums(std::min(node + 8, end - 1), i));
      store(hn::Zero(Floats{}), &sums(node, i));
    }
  }
  for (Index place = nodes.first; place < end; ++place) {
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    const Index soon = neighbours.node_at(std::min(place + 3, end - 1));
    const Index later = neighbours.node_at(std::min(place + 48, end - 1));
    prefetch_row(as_matrix(neighbours.of(soon), 1, sources.size), 0);
    __builtin_prefetch(&neighbours.offsets[later]);

    for (Index first = columns.first; first < end_column; first += row_alignment) {
      __builtin_prefetch(maxima.out.address(soon, first), 0, 2);
      __builtin_prefetch(gradient.address(soon, first), 0, 2);
      __builtin_prefetch(own.address(soon, first), 0, 2);
      __builtin_prefetch(&maxima.winners(soon, first), 0, 2);
      __builtin_prefetch(&sums(later, first), 0, 2);
      HWY_ALIGN float passed[row_alignment];
      for (Index i = first; i < first + row_alignment; i += lanes()) {
        const auto slope = derivative(Floats{}, maxima.activation, load(maxima.out, centre, i));
        store(sources.empty() ? hn::Zero(Floats{}) : slope * load(gradient, centre, i), own, centre,
              i);
        // As it was rounded, so that the gradients of both parts agree.
        store(load(own, centre, i), passed + (i - first));
        add_to(&sums(centre, i), hn::Neg(load(passed + (i - first))));
      }
      if (!sources.empty())
        add_to_winners(passed, &maxima.winners(centre, first), sources.data,
                       sums.with_columns(first, 0));
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(scatter_graphs);

Index CpuBackend::gather_max_scratch_bytes(const BatchShape& shape, Index channels,
                                           std::optional<Precision> gradients) {
  if (gradients != Precision::bfloat16) return 0;
  return round_up(shape.nodes * channels * Index{sizeof(float)}, Scratch::alignment);
}

void CpuBackend::scatter_max(const Neighbours& neighbours, View<std::byte> /*reversed*/,
                             const Maxima& maxima, ConstMixed gradient, const MixedGradients& out,
                             Scratch scratch) {
  const bool rounds = out.relative.is_bfloat16();
  const Matrix<float> sums =
      rounds ? scratch.take<float>(gradient.rows, gradient.columns) : out.relative.as<float>();
  parallel_scatter(
      neighbours.graph_offsets, gradient.columns,
      [&](Index begin, Index end, Index column, Index count) {
        HWY_DYNAMIC_DISPATCH(scatter_graphs)
        (neighbours, maxima, gradient, out.own, sums, {begin, end - begin}, {column, count});
      });
  if (rounds) copy(sums, out.relative);
}

}  // namespace edgestep
#endif
