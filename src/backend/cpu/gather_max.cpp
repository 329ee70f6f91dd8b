// The running maxima and their positions stay in registers while a centre's neighbours go by.
#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/gather_max.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

using Positions = hn::Rebind<std::int32_t, Floats>;
using StoredPositions = hn::Rebind<Winner, Floats>;

/// One vector of channels.
struct RunningMaximum {
  HWY_INLINE void start(const float* first) {
    value = hn::LoadU(Floats{}, first);
    position = hn::Zero(Positions{});
  }

  HWY_INLINE void offer(const float* candidate, hn::Vec<Positions> its_position) {
    const auto offered = hn::LoadU(Floats{}, candidate);
    position =
        hn::IfThenElse(hn::RebindMask(Positions{}, hn::Gt(offered, value)), its_position, position);
    value = hn::Max(value, offered);
  }

  hn::Vec<Floats> value;
  hn::Vec<Positions> position;
};

template <int Vectors>
HWY_INLINE void gather_columns(Index centre, View<const Node> sources, const Messages& messages,
                               const Maxima& maxima, Index first_column) {
  const Floats tag;
  const Matrix<const float> relative = messages.relative.with_columns(first_column, 0);
  RunningMaximum best[Vectors];
  for (int v = 0; v < Vectors; ++v) best[v].start(&relative(sources[0], v * lanes()));
  for (int position = 1; position < sources.size; ++position) {
    const float* row = relative.row(sources[position]);
    for (int v = 0; v < Vectors; ++v)
      best[v].offer(row + v * lanes(), hn::Set(Positions{}, position));
  }

  HWY_UNROLL(4)
  for (int v = 0; v < Vectors; ++v) {
    const Index column = first_column + v * lanes();
    auto sum = hn::Sub(best[v].value, hn::LoadU(tag, &messages.relative(centre, column)));
    sum = hn::Add(sum, hn::LoadU(tag, &messages.own(centre, column)));
    for (Index bias = 0; bias < messages.biases.rows; ++bias) {
      sum = hn::Add(sum, hn::LoadU(tag, &messages.biases(bias, column)));
    }
    hn::StoreU(activate(tag, maxima.activation, sum), tag, &maxima.out(centre, column));
    if (maxima.winners.rows == 0) continue;
    hn::StoreU(hn::DemoteTo(StoredPositions{}, best[v].position), StoredPositions{},
               &maxima.winners(centre, column));
  }
}

// The arguments are copies, which the stores cannot alias.
void gather_rows(Neighbours neighbours, Messages messages, Maxima maxima, Index begin, Index end) {
  const Index columns = maxima.out.columns;
  for (Index place = begin; place < end; ++place) {
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    if (place + 1 < end) {
      const Index next = neighbours.node_at(place + 1);
      prefetch_row(as_matrix(neighbours.of(next), 1, sources.size), 0);
      prefetch_row(messages.own, next);
      prefetch_row(maxima.out, next);
    }
    if (sources.empty()) {
      std::fill_n(maxima.out.row(centre), columns, 0.0F);
      continue;
    }
    Index column = 0;
    for (; column + 4 * lanes() <= columns; column += 4 * lanes()) {
      gather_columns<4>(centre, sources, messages, maxima, column);
    }
    for (; column + 2 * lanes() <= columns; column += 2 * lanes()) {
      gather_columns<2>(centre, sources, messages, maxima, column);
    }
    if (column < columns) gather_columns<1>(centre, sources, messages, maxima, column);
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(gather_rows);

void CpuBackend::gather_max(const Neighbours& neighbours, const Messages& messages,
                            const Maxima& maxima, Scratch /*scratch*/) {
  parallel_blocks(neighbours.nodes(), 512, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(gather_rows)(neighbours, messages, maxima, begin, end);
  });
}

}  // namespace edgestep
#endif
