// With g = gradient · activation′, own[i] gets g[i], relative[i] gets −g[i], and the neighbour that
// won each channel gets that channel of g[i] added to its `relative`.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/edge_conv/look_ahead.h"
#include "backend/cpu/edge_conv/parallel_graphs.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/edge_conv/scatter_max.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// Writes g, and starts the sums at −g. It takes the nodes as they lie in memory, so that the
/// processor fetches ahead by itself.
template <class Out, class Gradient, class Own>
HWY_NOINLINE void pass_through_activation(Neighbours neighbours, RowRange nodes,
                                          Activation activation, Matrix<Out> out,
                                          Matrix<Gradient> gradient, Matrix<Own> own,
                                          Matrix<float> sums) {
  for (Index node = nodes.first; node < nodes.first + nodes.count; ++node) {
    const bool is_alone = neighbours.of(node).empty();
    for (Index i = 0; i < sums.columns; i += lanes()) {
      const auto slope = derivative(Floats{}, activation, load(&out(node, i)));
      store(is_alone ? hn::Zero(Floats{}) : slope * load(&gradient(node, i)), &own(node, i));
      // The value is read back as it was rounded, so that the gradients of both parts agree.
      store(hn::Neg(load(&own(node, i))), &sums(node, i));
    }
  }
}

/// sums[row_start(c) + c] += passed[c], for each column c. Each goes to a row of its own, and the
/// hardware's scatters are slower than single additions. It is a function of its own, so that it
/// has the registers to itself. The last two rows are prefetched meanwhile.
template <class Own, class RowStart>
HWY_NOINLINE void add_to_rows(const Own* passed, Index columns, RowStart row_start, float* sums,
                              const Own* passed_soon, const float* sums_later) {
  for (Index first = 0; first < columns; first += row_alignment, sums += row_alignment) {
    __builtin_prefetch(passed_soon + first);
    __builtin_prefetch(sums_later + first);
    HWY_UNROLL(16)
    for (Index i = 0; i < row_alignment; ++i) (sums + i)[row_start(first + i)] += passed[first + i];
  }
}

constexpr int most_held_sources = 2 * row_alignment;

/// starts[c] = sources[positions[c]] · stride, with most_held_sources of those in registers. An
/// addition then waits for one load, and not for two and a product.
HWY_INLINE void find_row_starts(const Node* sources, View<const Winner> positions, Index stride,
                                Node* HWY_RESTRICT starts) {
  const hn::Rebind<Node, Floats> tag;
  constexpr int width = hn::MaxLanes(tag);
  constexpr int parts = most_held_sources / width;
  hn::Vec<decltype(tag)> held[parts];
  HWY_UNROLL(4)
  for (Index part = 0; part < parts; ++part)
    held[part] = hn::LoadU(tag, sources + part * width) * hn::Set(tag, static_cast<Node>(stride));
  for (Index i = 0; i < positions.size; i += width) {
    const auto position = hn::PromoteTo(tag, hn::LoadU(HalfWords{}, &positions[i]));
    const auto lane = hn::IndicesFromVec(tag, hn::And(position, hn::Set(tag, width - 1)));
    auto found = hn::TableLookupLanes(held[0], lane);
    HWY_UNROLL(4)
    for (int part = 1; part < parts; ++part) {
      found = hn::IfThenElse(hn::Gt(position, hn::Set(tag, part * width - 1)),
                             hn::TableLookupLanes(held[part], lane), found);
    }
    hn::Store(found, tag, starts + i);
  }
}

/// The centres come in the neighbours' order, so the sums that they reach are mostly in the cache.
template <class Own>
HWY_NOINLINE void add_to_winners(const Neighbours& neighbours, RowRange nodes,
                                 Matrix<const Winner> winners, Matrix<Own> own,
                                 Matrix<float> sums) {
  const bool starts_fit = sums.rows * sums.stride <= INT32_MAX;
  const Index last = nodes.first + nodes.count - 1;
  for (Index place = nodes.first; place <= last; ++place) {
    const Centres centres = look_ahead(neighbours, place, last);
    const View<const Node> sources = neighbours.of(centres.now);
    if (sources.empty()) continue;
    prefetch_row(winners, centres.soon);
    const Winner* const positions = winners.row(centres.now);
    const auto add = [&](auto row_start) HWY_ATTR {
      add_to_rows(own.row(centres.now), sums.columns, row_start, sums.data, own.row(centres.soon),
                  sums.row(centres.later));
    };
    if (starts_fit && sources.size <= most_held_sources &&
        neighbours.sources.end() - sources.data >= most_held_sources) {
      HWY_ALIGN Node starts[most_scatter_columns];
      find_row_starts(sources.data, {positions, sums.columns}, sums.stride, starts);
      add([&starts](Index i) { return Index{starts[i]}; });
    } else {
      add([=, stride = sums.stride](Index i) { return sources[positions[i]] * stride; });
    }
  }
}

void scatter_graphs(const Neighbours& neighbours, const Maxima& maxima, ConstMixed gradient,
                    Mixed own, Matrix<float> sums, RowRange nodes, RowRange columns) {
  const auto strip = [&](auto matrix) { return matrix.with_columns(columns.first, columns.count); };
  strip(own).visit([&](auto to) {
    strip(maxima.out).visit([&](auto out) {
      strip(gradient).visit([&](auto from) {
        pass_through_activation(neighbours, nodes, maxima.activation, out, from, to, strip(sums));
      });
    });
    add_to_winners(neighbours, nodes, strip(maxima.winners), to, strip(sums));
  });
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(scatter_graphs);

namespace {

/// Rows that lie an odd number of cache lines apart use all of the cache's sets.
Index spread_out(Index columns) { return columns | row_alignment; }

}  // namespace

Index CpuBackend::gather_max_scratch_bytes(const BatchShape& shape, Index channels,
                                           std::optional<Precision> gradients) {
  if (gradients != Precision::bfloat16) return 0;
  return round_up(shape.nodes * spread_out(channels) * Index{sizeof(float)}, Scratch::alignment);
}

void CpuBackend::scatter_max(const Neighbours& neighbours, View<std::byte> /*reversed*/,
                             const Maxima& maxima, ConstMixed gradient, const MixedGradients& out,
                             Scratch scratch) {
  const bool rounds = out.relative.is_bfloat16();
  const Matrix<float> sums = rounds
                                 ? scratch.take<float>(gradient.rows, spread_out(gradient.columns))
                                       .with_columns(0, gradient.columns)
                                 : out.relative.as<float>();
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
