// Two parallel passes. The first scores each source's pairs and, while their right rows are in the
// cache, sums the source's gradient. The second sums the gradient of each target.
#include <utility>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/embedding/pair_bins.h"
#include "backend/cpu/embedding/partial_terms.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/embedding/pair_gradients.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// A table of T. A non-zero Width fixes its width, so that loops over a row unroll.
template <class T, Index Width>
HWY_INLINE Matrix<const T> table_of(ConstMixed table) {
  return table.as<T>().with_columns(0, Width != 0 ? Width : table.columns);
}

/// Calls visit(targets, which of them are not no_node) for each vector of them. On several ranks
/// most targets are no_node, in no order, so a branch on each would be mispredicted.
template <class Visit>
HWY_INLINE void for_each_target_vector(Matrix<const Node> targets, const Visit& visit) {
  const Integers tag;
  const auto none = hn::Set(tag, no_node);
  HWY_ALIGN Node last[row_alignment];
  hn::Store(none, tag, last);
  const Index whole = targets.size() - targets.size() % lanes();
  hn::SafeCopyN(targets.size() - whole, tag, targets.data + whole, last);
  for (Index i = 0; i < targets.size(); i += lanes()) {
    const auto some = hn::LoadU(tag, i < whole ? targets.data + i : last);
    visit(some, hn::Ne(some, none));
  }
}

/// Collects pairs, source by source, and scores them a batch at a time, so that the
/// exponentials fill whole vectors.
template <class T, Index Width>
class Scorer {
 public:
  Scorer(const Tables& tables, const PairBins& bins, Index* next_in_bin, double* terms)
      : tables_(tables), bins_(bins), next_in_bin_(next_in_bin), terms_(terms) {
    for (int i = 0; i <= row_alignment; ++i) hop_of_[i] = i % hops();
  }

  /// Pairs a source with `targets`. The column of a positive target is its hop.
  HWY_INLINE void add(Node source, float* gradient, Matrix<const Node> targets, float weight,
                      bool positive) {
    const Integers tag;
    const auto all_hops = hn::Set(tag, hops());
    auto hop = hn::LoadU(tag, hop_of_);
    Index size = size_;
    for_each_target_vector(targets, [&](auto some, auto kept) HWY_ATTR {
      hn::StoreU(hn::Compress(some, kept), tag, targets_ + size);
      hn::StoreU(positive ? hn::Compress(hop, kept) : all_hops, tag, term_ + size);
      store(hn::Set(Floats{}, positive ? -weight : weight), weights_ + size);
      size += static_cast<Index>(hn::CountTrue(tag, kept));
      hop += hn::Set(tag, hop_of_[lanes()]);
      hop -= hn::IfThenZeroElse(hn::Lt(hop, all_hops), all_hops);
      if (size > capacity - lanes()) {
        close_segment(source, gradient, size);
        flush();
        size = 0;
      }
    });
    close_segment(source, gradient, size);
  }

  void flush() {
    score();
    differentiate();
    add_losses();
    distribute();
    size_ = segment_count_ = 0;
  }

 private:
  static constexpr Index capacity = 512;
  /// How far score() fetches ahead. The processor would drop the prefetches of a whole batch.
  static constexpr Index ahead = 32;

  /// Consecutive pairs of one source.
  struct Segment {
    Node source;
    float* gradient;
    Index begin;
    Index end;
  };

  HWY_INLINE int hops() const { return static_cast<int>(tables_.attention.size); }
  HWY_INLINE Matrix<const T> right() const { return table_of<T, Width>(tables_.right); }

  HWY_INLINE void close_segment(Node source, float* gradient, Index end) {
    if (end == size_) return;
    if (segment_count_ == 0 || segments_[segment_count_ - 1].source != source) {
      segments_[segment_count_++] = {source, gradient, size_};
    }
    size_ = segments_[segment_count_ - 1].end = end;
  }

  HWY_INLINE void score() {
    const Floats tag;
    for (Index i = 0; i < std::min(ahead, size_); ++i) prefetch_row(right(), targets_[i]);
    for (const Segment& segment : View<Segment>{segments_, segment_count_}) {
      const T* HWY_RESTRICT left = tables_.left.as<T>().row(segment.source);
      for (Index i = segment.begin; i < segment.end; ++i) {
        prefetch_row(right(), targets_[std::min(i + ahead, size_ - 1)]);
        const T* row = right().row(targets_[i]);
        auto sum = hn::Zero(tag);
        for (Index column = 0; column < right().columns; column += lanes()) {
          sum = hn::MulAdd(load(left + column), load(row + column), sum);
        }
        scores_[i] = sum_of(tag, sum);
      }
    }
  }

  /// With z = score · sign(weight): loss = |weight| · softplus(z), and its derivative by the score
  /// is weight · sigmoid(z).
  HWY_INLINE void differentiate() {
    const Floats tag;
    const auto zero = hn::Zero(tag);
    for (Index i = 0; i < size_; i += lanes()) {
      const auto weight = hn::Load(tag, weights_ + i);
      const auto z = hn::Xor(hn::Load(tag, scores_ + i), hn::And(weight, hn::SignBit(tag)));
      auto tail = zero;
      auto sigmoid = zero;
      auto opposite = zero;
      logistic(tag, z, tail, sigmoid, opposite);
      hn::Store(hn::Mul(hn::Abs(weight), hn::Add(hn::Max(zero, z), tail)), tag, losses_ + i);
      const auto hop = hn::Min(hn::LoadU(Integers{}, term_ + i), hn::Set(Integers{}, hops() - 1));
      const auto share = hn::IfThenElse(
          hn::Lt(weight, zero), hn::GatherIndex(tag, tables_.attention.data, hop), hn::Set(tag, 1));
      hn::Store(hn::Mul(hn::Mul(weight, share), sigmoid), tag, coefficients_ + i);
    }
  }

  HWY_INLINE void distribute() {
    ScoredPair* const HWY_RESTRICT binned = bins_.pairs.data;
    Index* const HWY_RESTRICT next = next_in_bin_;
    const int shift = bins_.shift;
    for (const Segment segment : View<Segment>{segments_, segment_count_}) {
      add_weighted_rows(segment.gradient, right(), targets_ + segment.begin,
                        coefficients_ + segment.begin, segment.end - segment.begin);
      for (Index i = segment.begin; i < segment.end; ++i) {
        ScoredPair* const place = binned + next[targets_[i] >> shift]++;
        // There are more bins than the processor follows streams of writes.
        __builtin_prefetch(place + 8, 1);
        *place = {segment.source, targets_[i], coefficients_[i]};
      }
    }
  }

  /// Makes a masked pass for each term. Adding pair by pair would wait on each sum in turn, and
  /// wins only when there are very many terms.
  HWY_INLINE void add_losses() {
    const Floats tag;
    const Integers integers;
    const int terms = hops() + 1;
    const Index whole = terms > 16 ? 0 : size_ - size_ % lanes();
    for (int term = 0; whole > 0 && term < terms; ++term) {
      auto sum = hn::Zero(tag);
      for (Index i = 0; i < whole; i += lanes()) {
        const auto own = hn::Eq(hn::LoadU(integers, term_ + i), hn::Set(integers, term));
        sum =
            hn::Add(sum, hn::IfThenElseZero(hn::RebindMask(tag, own), hn::Load(tag, losses_ + i)));
      }
      terms_[term] += sum_of(tag, sum);
    }
    for (Index i = whole; i < size_; ++i) terms_[term_[i]] += losses_[i];
  }

  HWY_ALIGN float weights_[capacity] = {};  ///< negative for a positive pair
  HWY_ALIGN float scores_[capacity] = {};
  HWY_ALIGN float losses_[capacity];
  HWY_ALIGN float coefficients_[capacity];
  Node targets_[capacity];
  int term_[capacity] = {};
  int hop_of_[row_alignment + 1];  ///< the hops of the first entries of `visited`
  Segment segments_[capacity];
  Index size_ = 0;
  Index segment_count_ = 0;
  const Tables tables_;
  const PairBins& bins_;
  Index* next_in_bin_;
  double* terms_;
};

/// The first source whose pairs start at or after `pair`.
Index source_at(const Pairs& pairs, Index pair) {
  Index low = 0;
  for (Index high = pairs.sources.count; low < high;) {
    const Index middle = (low + high) / 2;
    if (pairs.before(middle) < pair) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Matrix<const Node> walks_of(const Pairs& pairs, Index begin, Index end) {
  const Index first = pairs.walk_offsets[begin];
  return pairs.visited.with_rows({first, pairs.walk_offsets[end] - first});
}

/// Returns where the chunk's first pair of each bin goes. Advancing those positions past the pairs
/// completes the chunk's offsets.
Index* lay_out_bins(const Pairs& pairs, const PairBins& bins, Index chunk, Index begin, Index end) {
  Index* const next = bins.offsets.row(chunk) + 1;
  const int shift = bins.shift;
  std::fill_n(next, bins.bins, 0);
  constexpr Index batch = 256;
  Node batched[batch + row_alignment];
  Index size = 0;
  const auto count = [&] {
    for (const Node bin : View<Node>{batched, std::exchange(size, 0)}) ++next[bin];
  };
  for (const auto& targets :
       {walks_of(pairs, begin, end), pairs.negatives.with_rows({begin, end - begin})}) {
    for_each_target_vector(targets, [&](auto some, auto kept) HWY_ATTR {
      hn::StoreU(hn::Compress(hn::ShiftRightSame(some, shift), kept), Integers{}, batched + size);
      size += static_cast<Index>(hn::CountTrue(Integers{}, kept));
      if (size >= batch) count();
    });
  }
  count();
  Index position = bins.offsets(chunk, 0) = pairs.before(begin);
  for (Index bin = 0; bin < bins.bins; ++bin) position += std::exchange(next[bin], position);
  return next;
}

template <class T, Index Width>
void score_chunk_at(const Pairs& pairs, const Tables& tables, Matrix<float> left_gradient,
                    const PairBins& bins, Index chunk, double* terms) {
  const Index begin = source_at(pairs, chunk * bins.pairs_per_chunk);
  const Index end = source_at(pairs, (chunk + 1) * bins.pairs_per_chunk);
  Scorer<T, Width> scorer(tables, bins, lay_out_bins(pairs, bins, chunk, begin, end), terms);
  for (Index i = begin; i < end; ++i) {
    const auto source = static_cast<Node>(i);
    const Index node = pairs.sources[i];
    float* gradient = left_gradient.row(i);
    std::fill_n(gradient, Width != 0 ? Width : left_gradient.columns, 0.0F);
    prefetch_row(table_of<T, Width>(tables.left), source);
    scorer.add(source, gradient, walks_of(pairs, i, i + 1), pairs.walk_weights[node], true);
    scorer.add(source, gradient, pairs.negatives.with_rows({i, 1}), pairs.negative_weights[node],
               false);
  }
  scorer.flush();
}

template <class T, Index Width>
void sum_bin_at(const PairBins& bins, Index bin, ConstMixed left_table, const TargetBlock& block) {
  const Matrix<const T> left = table_of<T, Width>(left_table);
  const Matrix<float> sums = block.gradient;
  const Index first = block.first;
  const Index begin = (bin << bins.shift) - first;
  const Index end = std::min(sums.rows, begin + (Index{1} << bins.shift));

  std::uint8_t* const touched = block.touched.data;
  std::fill(touched + begin, touched + end, 0);
  // A chunk has few pairs for one bin, so they wait in a queue while their rows arrive.
  constexpr std::size_t waiting = 32;
  constexpr Index chunks_ahead = 4;
  ScoredPair queue[waiting];
  std::size_t count = 0;
  const auto add = [&](const ScoredPair& pair) HWY_ATTR {
    const auto coefficient = hn::Set(Floats{}, pair.coefficient);
    const T* from = left.row(pair.source);
    float* to = sums.row(pair.target - first);
    const auto kept =
        hn::FirstN(Floats{}, std::exchange(touched[pair.target - first], 1) * lanes());
    for (Index column = 0; column < left.columns; column += lanes())
      store(
          hn::MulAdd(coefficient, load(from + column), hn::IfThenElseZero(kept, load(to + column))),
          to + column);
  };
  for (Index chunk = 0; chunk < bins.chunks; ++chunk) {
    const View<const ScoredPair> later =
        bins.pairs_of(std::min(chunk + chunks_ahead, bins.chunks - 1), bin);
    for (Index i = 0; i < std::min<Index>(later.size, 32); i += 5) __builtin_prefetch(&later[i]);
    for (const ScoredPair& pair : bins.pairs_of(chunk, bin)) {
      prefetch_row(left, pair.source);
      if (count >= waiting) add(queue[count % waiting]);
      queue[count++ % waiting] = pair;
    }
  }
  for (std::size_t i = count - std::min(count, waiting); i < count; ++i) add(queue[i % waiting]);
}

struct PairKernels {
  decltype(&score_chunk_at<float, 0>) score_chunk;
  decltype(&sum_bin_at<float, 0>) sum_bin;
};

template <class T, Index Width>
constexpr PairKernels kernels_at{score_chunk_at<T, Width>, sum_bin_at<T, Width>};

/// The default dimension has a width of 64.
PairKernels kernels_for(ConstMixed table) {
  if (table.is_bfloat16())
    return table.columns == 64 ? kernels_at<Bfloat16, 64> : kernels_at<Bfloat16, 0>;
  return table.columns == 64 ? kernels_at<float, 64> : kernels_at<float, 0>;
}

void score_chunk(const Pairs& pairs, const Tables& tables, Matrix<float> left_gradient,
                 const PairBins& bins, Index chunk, double* terms) {
  kernels_for(tables.left).score_chunk(pairs, tables, left_gradient, bins, chunk, terms);
}

void sum_bin(const PairBins& bins, Index bin, ConstMixed left, const TargetBlock& block) {
  kernels_for(left).sum_bin(bins, bin, left, block);
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(score_chunk);
HWY_EXPORT(sum_bin);

namespace {

struct Layout {
  Layout(Scratch& scratch, const PairCounts& counts)
      : bins(scratch, counts), terms(scratch, PairBins::most_chunks, counts.hops) {}

  PairBins bins;
  PartialTerms terms;
};

}  // namespace

Index CpuBackend::pair_gradients_scratch_bytes(const PairCounts& counts) {
  return Scratch::bytes_for<Layout>(counts);
}

void CpuBackend::source_gradients(const Pairs& pairs, const Tables& tables, Matrix<float> gradient,
                                  View<double> terms, Scratch scratch) {
  const Layout layout(scratch, pairs.counts(tables));
  const PairBins& bins = layout.bins;
  parallel_each(bins.chunks, 1, [&](Index chunk) {
    double* own_terms = layout.terms.start(chunk);
    HWY_DYNAMIC_DISPATCH(score_chunk)(pairs, tables, gradient, bins, chunk, own_terms);
  });
  layout.terms.add_to(terms, bins.chunks);
}

void CpuBackend::target_gradients(const PairCounts& counts, ConstMixed left,
                                  const TargetBlock& block, Scratch scratch) {
  const PairBins bins = Layout(scratch, counts).bins;
  parallel_each(divide_up(block.gradient.rows, Index{1} << bins.shift), 1, [&](Index i) {
    HWY_DYNAMIC_DISPATCH(sum_bin)(bins, (block.first >> bins.shift) + i, left, block);
  });
}

}  // namespace edgestep
#endif
