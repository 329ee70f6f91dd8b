// The running maxima and their positions stay in registers while a centre's neighbours go by.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/edge_conv/look_ahead.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/edge_conv/gather_max.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// The maximum so far of one vector of channels. Neighbours come in pairs, and which of the best
/// pair won is settled only at the end. That takes five instructions for a pair, where comparing
/// each would take six.
struct RunningMaximum {
  HWY_INLINE void start(const float* first, const float* second) {
    first_of_pair = load(first);
    value = hn::Max(first_of_pair, load(second));
    pair = hn::Zero(Words{});
  }

  HWY_INLINE void offer(const float* first, const float* second, hn::Vec<Words> position) {
    const auto one = load(first);
    const auto larger = hn::Max(one, load(second));
    const auto wins = hn::Gt(larger, value);
    pair = hn::BitCast(Words{}, hn::IfThenElse(wins, hn::BitCast(Floats{}, position),
                                               hn::BitCast(Floats{}, pair)));
    first_of_pair = hn::IfThenElse(wins, one, first_of_pair);
    value = hn::Max(value, larger);
  }

  HWY_INLINE hn::Vec<HalfWords> winner() const {
    const auto second_won = hn::RebindMask(Words{}, hn::Lt(first_of_pair, value));
    return hn::TruncateTo(HalfWords{},
                          hn::IfThenElse(second_won, pair + hn::Set(Words{}, 1), pair));
  }

  hn::Vec<Floats> value;
  hn::Vec<Floats> first_of_pair;
  hn::Vec<Words> pair;  ///< the position of the best pair's first neighbour
};

/// A gather's matrices, from some column on. Functions take a copy, which their stores cannot
/// alias.
template <class Out>
struct GatherStrip {
  void skip(Index columns) {
    const auto cut = [&](auto&... matrices) {
      ((matrices = matrices.with_columns(columns, matrices.columns - columns)), ...);
    };
    cut(own, relative, biases, out, winners);
  }

  Matrix<const float> own;
  Matrix<const float> relative;
  Matrix<const float> biases;
  Activation activation;
  Matrix<Out> out;
  Matrix<Winner> winners;
};

template <int Vectors>
HWY_INLINE void find_maxima(Matrix<const float> relative, View<const Node> sources,
                            RunningMaximum (&best)[Vectors]) {
  // If the number of neighbours is odd, the first fills the first pair alone.
  Index next = 2 - (sources.size & 1);
  const float* const start = relative.row(sources[0]);
  const float* const partner = relative.row(sources[next - 1]);
  HWY_UNROLL(8)
  for (int v = 0; v < Vectors; ++v) best[v].start(start + v * lanes(), partner + v * lanes());
  for (auto position = hn::Set(Words{}, static_cast<std::uint32_t>(next)); next < sources.size;
       next += 2, position += hn::Set(Words{}, 2)) {
    const float* first = relative.row(sources[next]);
    const float* second = relative.row(sources[next + 1]);
    HWY_UNROLL(8)
    for (int v = 0; v < Vectors; ++v)
      best[v].offer(first + v * lanes(), second + v * lanes(), position);
  }
}

template <int Vectors, class Out>
HWY_NOINLINE void gather_strip(Neighbours neighbours, GatherStrip<Out> strip, Index begin,
                               Index end) {
  constexpr Index width = Vectors * hn::MaxLanes(Floats{});
  HWY_ALIGN float bias[width] = {};
  for (Index row = 0; row < strip.biases.rows; ++row) {
    for (Index i = 0; i < width; ++i) bias[i] += strip.biases(row, i);
  }
  const bool keeps_winners = strip.winners.rows > 0;
  const Index last = neighbours.nodes() - 1;
  for (Index place = begin; place < end; ++place) {
    const auto [centre, soon, later] = look_ahead(neighbours, place, last);
    prefetch_columns<width>(strip.relative.row(later));
    prefetch_columns<width>(strip.own.row(soon));

    const View<const Node> sources = neighbours.of(centre);
    Out* const out = strip.out.row(centre);
    if (sources.empty()) {
      for (Index i = 0; i < width; i += lanes()) store(hn::Zero(Floats{}), out + i);
      continue;
    }
    RunningMaximum best[Vectors];
    find_maxima(strip.relative, sources, best);
    prefetch_columns<width>(strip.out.row(soon));
    if (keeps_winners) {
      prefetch_columns<width>(strip.winners.row(soon));
      Winner* const winners = strip.winners.row(centre);
      HWY_UNROLL(8)
      for (int v = 0; v < Vectors; ++v)
        hn::StoreU(best[v].winner(), HalfWords{}, winners + v * lanes());
    }
    const float* const relative = strip.relative.row(centre);
    const float* const own = strip.own.row(centre);
    HWY_UNROLL(8)
    for (int v = 0; v < Vectors; ++v) {
      const Index i = v * lanes();
      const auto sum = best[v].value - load(relative + i) + load(own + i) + load(bias + i);
      store(activate(Floats{}, strip.activation, sum), out + i);
    }
  }
}

/// Takes the widest strips whose maxima fit the registers, and then narrower ones for the rest.
template <int Vectors, class Out>
void gather_strips(const Neighbours& neighbours, GatherStrip<Out> rest, Index begin, Index end) {
  for (const Index width = Vectors * lanes(); rest.out.columns >= width; rest.skip(width))
    gather_strip<Vectors>(neighbours, rest, begin, end);
  if constexpr (Vectors > 1) gather_strips<Vectors / 2>(neighbours, rest, begin, end);
}

void gather_rows(const Neighbours& neighbours, const Messages& messages, const Maxima& maxima,
                 Index begin, Index end) {
  constexpr int most_vectors = has_avx512 ? 8 : 4;
  maxima.out.visit([&]<class Out>(Matrix<Out> out) {
    gather_strips<most_vectors, Out>(
        neighbours,
        {messages.own, messages.relative, messages.biases, maxima.activation, out, maxima.winners},
        begin, end);
  });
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
