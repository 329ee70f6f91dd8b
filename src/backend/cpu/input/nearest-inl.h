// Selects the k nearest of a stream of candidates, without a branch on any one of them: those
// within a limit are packed into a short list, which a network then sorts.
#if defined(EDGESTEP_CPU_NEAREST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EDGESTEP_CPU_NEAREST_INL_H
#undef EDGESTEP_CPU_NEAREST_INL_H
#else
#define EDGESTEP_CPU_NEAREST_INL_H
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <type_traits>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

using Nodes = hn::Rebind<Node, Floats>;

/// Counts up from `first`. Highway 1.0's Iota writes the lanes to memory one by one, and stalls
/// when it loads them, unless its start is a constant.
HWY_INLINE hn::Vec<Nodes> numbers_from(Index first) {
  return hn::Iota(Nodes{}, 0) + hn::Set(Nodes{}, static_cast<Node>(first));
}

#if HWY_TARGET == HWY_AVX2
/// For each mask, the numbers of its true lanes.
inline constexpr auto kept_lanes = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned left = mask, place = 0; left != 0; left &= left - 1)
      table[mask][place++] = static_cast<std::uint8_t>(std::countr_zero(left));
  }
  return table;
}();
#endif

/// Moves the kept lanes to the front.
template <class Vector>
HWY_INLINE Vector compress(Vector values, hn::Mask<Floats> keep) {
  const hn::DFromV<Vector> tag;
#if HWY_TARGET == HWY_AVX2
  // Under GCC, Highway 1.0 copies its own table to the stack in every call.
  std::uint8_t mask[8];
  hn::StoreMaskBits(Floats{}, keep, mask);
  const auto order = hn::LoadU(hn::Rebind<std::uint8_t, Floats>{}, kept_lanes[mask[0]].data());
  return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, hn::PromoteTo(Nodes{}, order)));
#else
  return hn::Compress(values, hn::RebindMask(tag, keep));
#endif
}

/// A sorting network for `Size` doubles in registers: Batcher's bitonic sort, in the form whose
/// every exchange puts the smaller key first. Most exchanges are between places that differ in
/// their lowest bits, so those bits choose the vector, and only the others need a shuffle.
template <int Size>
class SortingNetwork {
 public:
  using KeyLanes = hn::CappedTag<double, row_alignment / 2>;
  static constexpr int width = hn::MaxLanes(KeyLanes{});
  static constexpr int vectors = Size / width;

  /// Where the key of each rank ends up, if the vectors are stored one after another.
  static constexpr std::array<std::uint8_t, Size> places() {
    std::array<std::uint8_t, Size> all{};
    for (int rank = 0; rank < Size; ++rank)
      all[rank] = static_cast<std::uint8_t>(rank % vectors * width + rank / vectors);
    return all;
  }

  HWY_INLINE static void sort(hn::Vec<KeyLanes> (&keys)[vectors]) { merge_from<2>(keys); }

 private:
  /// AVX-512 also has a minimum of long integers, which other units compute beside the maximum.
  HWY_INLINE static hn::Vec<KeyLanes> smaller(hn::Vec<KeyLanes> a, hn::Vec<KeyLanes> b) {
    using Tag = std::conditional_t<has_avx512, hn::RebindToSigned<KeyLanes>, KeyLanes>;
    return hn::BitCast(KeyLanes{}, hn::Min(hn::BitCast(Tag{}, a), hn::BitCast(Tag{}, b)));
  }

  template <int Run>
  HWY_INLINE static void merge_from(hn::Vec<KeyLanes> (&keys)[vectors]) {
    exchange<Run - 1>(keys);
    clean<Run / 4>(keys);
    if constexpr (Run < Size) merge_from<2 * Run>(keys);
  }

  template <int Distance>
  HWY_INLINE static void clean(hn::Vec<KeyLanes> (&keys)[vectors]) {
    if constexpr (Distance > 0) {
      exchange<Distance>(keys);
      clean<Distance / 2>(keys);
    }
  }

  /// Orders each rank i against the rank i xor Flipped.
  template <int Flipped>
  HWY_INLINE static void exchange(hn::Vec<KeyLanes> (&keys)[vectors]) {
    HWY_UNROLL(16)
    for (int v = 0; v < vectors; ++v) {
      const int partner = v ^ Flipped % vectors;
      if (partner < v) continue;
      const auto mine = keys[v];
      const auto theirs = keys[partner];
      if constexpr (Flipped < vectors) {
        keys[v] = smaller(mine, theirs);
        keys[partner] = hn::Max(mine, theirs);
      } else {
        keys[v] = against_lanes<Flipped / vectors>(mine, theirs);
        keys[partner] = against_lanes<Flipped / vectors>(theirs, mine);
      }
    }
  }

  template <int Flipped>
  HWY_INLINE static hn::Vec<KeyLanes> against_lanes(hn::Vec<KeyLanes> mine,
                                                    hn::Vec<KeyLanes> theirs) {
    const hn::RebindToSigned<KeyLanes> tag;
    const auto lane = hn::Iota(tag, 0);
    const auto other = hn::Xor(lane, hn::Set(tag, Flipped));
    const auto met = hn::TableLookupLanes(theirs, hn::IndicesFromVec(KeyLanes{}, other));
    return hn::IfThenElse(hn::RebindMask(KeyLanes{}, hn::Lt(lane, other)), smaller(mine, met),
                          hn::Max(mine, met));
  }
};

class Nearest {
 public:
  static constexpr Index most_offered = row_alignment * row_alignment;

  /// Whether the candidates' numbers will rise, so that a tie with the kth can be passed over at
  /// once.
  bool numbers_rise = false;

  /// Forgets all candidates. Any later candidate that is farther than `limit` will be passed over.
  void start(Index k, float limit) {
    k_ = k;
    limit_ = limit;
    count_ = 0;
    capacity_ = std::max(Index{usual_capacity}, 2 * k);
    if (std::ssize(nodes_) >= capacity_ + slack) return;
    distances_.resize(capacity_ + slack, boost::container::default_init);
    nodes_.resize(capacity_ + slack, boost::container::default_init);
  }

  /// The limit falls as the list fills, but never so far that one of the k nearest is passed over.
  float limit() const { return limit_; }
  bool has_enough() const { return count_ >= k_; }

  struct Candidates {
    hn::Vec<Floats> distances;
    hn::Vec<Nodes> nodes;
  };

  /// Offers the vectors candidates_at(0) to candidates_at(vectors − 1), which together have at most
  /// most_offered lanes. No distance may be negative, and one that is NaN is passed over.
  template <class CandidatesAt>
  HWY_INLINE void offer(Index vectors, Node centre, const CandidatesAt& candidates_at) {
    const auto limit = hn::Set(Floats{}, limit_);
    const auto centres = hn::Set(Nodes{}, centre);
    ListEnd end = end_at(count_);
    for (Index i = 0; i < vectors; ++i) {
      const Candidates some = candidates_at(i);
      const auto is_centre = hn::RebindMask(Floats{}, hn::Eq(some.nodes, centres));
      end.append(some, hn::AndNot(is_centre, hn::Le(some.distances, limit)));
    }
    count_ = end.count;
    if (HWY_UNLIKELY(count_ > capacity_)) shorten((k_ + capacity_) / 2);
  }

  /// Writes the k nearest in order, and returns the distance of the last. Only NaN among the
  /// distances leaves too few, and then `centre` stands in.
  float finish(Node* out, Node centre) {
    // A network sorts a power of two, so only a list that spills over the next is worth shortening.
    if (count_ > static_cast<Index>(std::bit_ceil<std::size_t>(k_ + k_ / 8 + 16)))
      shorten(std::max(k_, Index{most_in_network}));
    for (; count_ < k_; ++count_) {
      distances_[count_] = INFINITY;
      nodes_[count_] = centre;
    }
    if (count_ <= most_in_network / 4) return write_in_order<most_in_network / 4>(out);
    if (count_ <= most_in_network / 2) return write_in_order<most_in_network / 2>(out);
    if (count_ <= most_in_network) return write_in_order<most_in_network>(out);
    Keys keys = make_keys();
    std::ranges::sort(keys);
    for (Index i = 0; i < k_; ++i) out[i] = node_of(keys[i]);
    return distance_of(keys[k_ - 1]);
  }

 private:
  static constexpr Index usual_capacity = 256;
  static constexpr Index slack = most_offered + 2 * row_alignment;
  static constexpr int most_in_network = 128;

  /// A key orders candidates by distance, then by node: the bits of floats from 0 up rise with
  /// their values.
  using Key = std::int64_t;
  using Keys = boost::container::small_vector<Key, usual_capacity + slack>;

  static Key key_of(float distance, Node node) {
    return Key{std::bit_cast<std::int32_t>(distance)} << 32 | static_cast<std::uint32_t>(node);
  }
  static Node node_of(Key key) { return static_cast<Node>(key); }
  static float distance_of(Key key) { return std::bit_cast<float>(static_cast<Node>(key >> 32)); }

  /// The end of the list, as a value that a loop keeps in registers.
  struct ListEnd {
    HWY_INLINE void append(const Candidates& some, hn::Mask<Floats> keep) {
      // Compressing straight to memory is microcoded on some processors.
      hn::StoreU(compress(some.distances, keep), Floats{}, distances + count);
      hn::StoreU(compress(some.nodes, keep), Nodes{}, nodes + count);
      count += static_cast<Index>(hn::CountTrue(Floats{}, keep));
    }

    float* distances;
    Node* nodes;
    Index count;
  };

  ListEnd end_at(Index count) { return {distances_.data(), nodes_.data(), count}; }

  Keys make_keys() const {
    Keys keys(count_, boost::container::default_init);
    for (Index i = 0; i < count_; ++i) keys[i] = key_of(distances_[i], nodes_[i]);
    return keys;
  }

  /// Bisects for a limit that leaves a few more than k, and drops the rest. Where ties leave more
  /// than `most`, it keeps exactly k.
  HWY_NOINLINE void shorten(Index most) {
    const Floats tag;
    const Index listed = count_;
    float* const distances = distances_.data();
    hn::StoreU(hn::Set(tag, distances[0]), tag, distances + listed);
    auto lowest = hn::LoadU(tag, distances);
    auto highest = lowest;
    for (Index i = lanes(); i < listed; i += lanes()) {
      lowest = hn::Min(lowest, hn::LoadU(tag, distances + i));
      highest = hn::Max(highest, hn::LoadU(tag, distances + i));
    }
    float low = hn::GetLane(hn::MinOfLanes(tag, lowest));
    limit_ = hn::GetLane(hn::MaxOfLanes(tag, highest));

    hn::StoreU(hn::NaN(tag), tag, distances + listed);
    for (Index round = 0, left = listed; round < 12 && left > k_ + k_ / 8 + 6; ++round) {
      const float middle = (low + limit_) / 2;
      Index within = 0;
      for (Index i = 0; i < listed; i += lanes()) {
        within += hn::CountTrue(tag, hn::Le(hn::LoadU(tag, distances + i), hn::Set(tag, middle)));
      }
      (within >= k_ ? limit_ : low) = middle;
      left = within >= k_ ? within : left;
    }

    ListEnd end = end_at(0);
    for (Index i = 0; i < listed; i += lanes()) {
      const auto some = hn::LoadU(tag, distances + i);
      end.append({some, hn::LoadU(Nodes{}, end.nodes + i)}, hn::Le(some, hn::Set(tag, limit_)));
    }
    count_ = end.count;
    if (count_ > most) keep_exactly_k();
  }

  void keep_exactly_k() {
    Keys keys = make_keys();
    std::nth_element(keys.begin(), keys.begin() + k_ - 1, keys.end());
    for (count_ = 0; count_ < k_; ++count_) {
      distances_[count_] = distance_of(keys[count_]);
      nodes_[count_] = node_of(keys[count_]);
    }
    limit_ = distances_[k_ - 1];
    if (numbers_rise) limit_ = std::nextafter(limit_, -1.0F);
  }

  /// More processors have a fast minimum of doubles than of long integers, and positive doubles
  /// rise with their bits too. The offset keeps them from being denormal.
  template <int Size>
  HWY_NOINLINE float write_in_order(Node* HWY_RESTRICT out) const {
    using Network = SortingNetwork<Size>;
    using KeyLanes = Network::KeyLanes;
    const hn::RebindToUnsigned<KeyLanes> tag;
    const hn::Rebind<std::uint32_t, KeyLanes> halves;
    constexpr Key offset = Key{1} << 52;
    const auto widen = [&](const auto* words) HWY_ATTR {
      const hn::Rebind<std::remove_cvref_t<decltype(*words)>, KeyLanes> own;
      return hn::PromoteTo(tag, hn::BitCast(halves, hn::LoadU(own, words)));
    };
    hn::Vec<KeyLanes> keys[Network::vectors];
    const auto count = hn::Set(KeyLanes{}, static_cast<double>(count_));
    HWY_UNROLL(16)
    for (int v = 0; v < Network::vectors; ++v) {
      const Index first = v * Network::width;
      const auto bits = hn::Or(hn::ShiftLeft<32>(widen(&distances_[first])), widen(&nodes_[first]));
      keys[v] =
          hn::IfThenElse(hn::Lt(hn::Iota(KeyLanes{}, static_cast<double>(first)), count),
                         hn::BitCast(KeyLanes{}, bits + hn::Set(tag, offset)), hn::Inf(KeyLanes{}));
    }
    Network::sort(keys);
    HWY_ALIGN std::uint64_t sorted[Size];
    HWY_UNROLL(16)
    for (int v = 0; v < Network::vectors; ++v)
      hn::Store(hn::BitCast(tag, keys[v]), tag, sorted + v * Network::width);
    static constexpr auto places = Network::places();
    for (Index i = 0, k = k_; i < k; ++i) out[i] = static_cast<Node>(sorted[places[i]]);
    return distance_of(static_cast<Key>(sorted[places[k_ - 1]]) - offset);
  }

  Index k_ = 0;
  Index capacity_ = 0;
  Index count_ = 0;
  float limit_ = 0;
  // The lists lie on the stack, unless k is in the hundreds.
  boost::container::small_vector<float, usual_capacity + slack> distances_;
  boost::container::small_vector<Node, usual_capacity + slack> nodes_;
};

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
