#include "data/graph/node_ids.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "base/large_vectors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "formats/text/byte_search.h"

namespace edgestep {
namespace {

/// How many edges' ids are prefetched together, so that their cache misses overlap.
constexpr Index prefetched_edges = 64;

/// A text of up to 8 bytes as a word, padded with zeros. No id holds a zero byte, so different ids
/// give different words. Two loads that may overlap cover the text without a loop.
[[gnu::always_inline]] inline std::uint64_t pack_text(std::string_view text) {
  const std::size_t size = text.size();
  const auto load = [&]<class Word>(Word word, std::size_t at) {
    std::memcpy(&word, text.data() + at, sizeof(word));
    return std::uint64_t{word} << 8 * at;
  };
  if (size >= 4) return load(std::uint32_t{}, 0) | load(std::uint32_t{}, size - 4);
  if (size >= 2) return load(std::uint16_t{}, 0) | load(std::uint16_t{}, size - 2);
  return size == 1 ? load(std::uint8_t{}, 0) : 0;
}

/// Reads 1 to 8 digits. Neighbouring digits are joined in three steps, all at once.
[[gnu::always_inline]] inline bool read_digits(std::string_view text, std::uint64_t& value) {
  const std::uint64_t digits = (pack_text(text) ^ in_each_byte('0')) << 8 * (8 - text.size());
  value = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  value = (value * 100 + (value >> 16)) & 0x0000FFFF0000FFFF;
  value = (value * 10'000 + (value >> 32)) & 0xFFFFFFFF;
  return (((digits + in_each_byte(0x80 - 10)) | digits) & in_each_byte(0x80)) == 0;
}

/// Reads the integer that is spelt exactly so, if any: 007, +7 and -0 are other ids than 7 and 0.
[[gnu::always_inline]] inline bool read_integer(std::string_view id, std::uint64_t& value) {
  const std::size_t sign = !id.empty() && id[0] == '-' ? 1 : 0;
  if (id.size() == sign || !is_digit(id[sign]) || (id[sign] == '0' && id.size() > 1)) return false;
  if (sign == 0 && id.size() <= 8) return read_digits(id, value);
  const std::optional<Index> integer = parse_number<Index>(id);
  value = integer.value_or(0);
  return integer.has_value();
}

}  // namespace

[[gnu::always_inline]] inline NodeIds::Sought::Sought(std::string_view id, std::uint8_t side)
    : text(id) {
  if (std::uint64_t integer = 0; read_integer(id, integer)) {
    bucket = {integer, side};
  } else if (id.size() <= sizeof(bucket.key)) {
    bucket = {pack_text(id), side, Kind::short_text};
  } else {
    bucket = {std::hash<std::string_view>{}(id), side, Kind::hashed};
  }
}

inline bool NodeIds::is_in_array(const Bucket& wanted) const {
  return wanted.kind == Kind::integer && wanted.key < by_integer_[wanted.side].size();
}

inline std::size_t NodeIds::home_of(const Bucket& wanted) const {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = wanted.key * golden_ratio;
  return (mixed ^ mixed >> 32) * golden_ratio >> (64 - std::countr_zero(buckets_.size()));
}

inline std::size_t NodeIds::probe(const Bucket& wanted, std::size_t at) const {
  for (;; ++at) {
    const Bucket& bucket = buckets_[at &= buckets_.size() - 1];
    if (bucket.node == no_node ||
        (bucket.key == wanted.key && bucket.side == wanted.side && bucket.kind == wanted.kind))
      return at;
  }
}

inline std::size_t NodeIds::find_bucket(const Sought& id) const {
  std::size_t at = probe(id.bucket, home_of(id.bucket));
  while (id.bucket.kind == Kind::hashed && buckets_[at].node != no_node &&
         (*this)[buckets_[at].node] != id.text)
    at = probe(id.bucket, at + 1);
  return at;
}

[[gnu::always_inline]] inline Node NodeIds::find(const Sought& id) const {
  return is_in_array(id.bucket) ? by_integer_[id.bucket.side][id.bucket.key]
                                : buckets_[find_bucket(id)].node;
}

Node NodeIds::find(std::string_view id, std::uint8_t side) const {
  if (indexed() == size()) return find(Sought(id, side));
  for (Node node = 0; node < size(); ++node) {
    if (sides_[node] == side && (*this)[node] == id) return node;
  }
  return no_node;
}

Index NodeIds::bytes() const {
  return view_of(text_).bytes() + view_of(offsets_).bytes() + size() + view_of(buckets_).bytes() +
         view_of(by_integer_[0]).bytes() + view_of(by_integer_[1]).bytes();
}

void NodeIds::append(std::string_view id, std::uint8_t side) {
  if (size() == std::numeric_limits<Node>::max()) {
    throw InputError("the graph has more than 2,147,483,647 nodes, which is edgestep's limit");
  }
  make_room_scattered(text_, std::ssize(id) + 1);
  make_room_scattered(offsets_, 1);
  text_.insert(text_.end(), id.begin(), id.end());
  text_.push_back('\0');
  offsets_.push_back(std::ssize(text_));
  sides_.push_back(side);
}

void NodeIds::insert(const Bucket& bucket) {
  if (is_in_array(bucket)) {
    by_integer_[bucket.side][bucket.key] = bucket.node;
    ++in_array_[bucket.side];
    return;
  }
  std::size_t at = home_of(bucket);
  while (buckets_[at].node != no_node) at = (at + 1) & (buckets_.size() - 1);
  buckets_[at] = bucket;
  ++full_buckets_;
}

void NodeIds::index(Bucket bucket, Node node) {
  bucket.node = node;
  insert(bucket);
  if (4 * full_buckets_ > 3 * std::ssize(buckets_)) grow();
}

void NodeIds::index_all() {
  if (indexed() == size()) return;
  by_integer_ = {};
  in_array_ = {};
  full_buckets_ = 0;
  std::ranges::fill(buckets_, Bucket());
  for (Node node = 0; node < size(); ++node)
    index(Sought((*this)[node], sides_[node]).bucket, node);
}

Node NodeIds::add(const Sought& id) {
  if (const Node known = find(id); known != no_node) return known;
  const auto node = static_cast<Node>(size());
  if (id.bucket.kind == Kind::integer && id.text.empty()) {
    const fmt::format_int digits(static_cast<Index>(id.bucket.key));
    append({digits.data(), digits.size()}, id.bucket.side);
  } else {
    append(id.text, id.bucket.side);
  }
  index(id.bucket, node);
  return node;
}

Node NodeIds::add(std::string_view id, std::uint8_t side) { return add(Sought(id, side)); }

// Each array becomes the longest, of a power of two, that would be an eighth full. It then takes no
// more memory than its ids' buckets would.
void NodeIds::grow() {
  std::array<std::array<Index, 65>, 2> by_bit_width{};
  for (const Bucket& bucket : buckets_) {
    if (bucket.node != no_node && bucket.kind == Kind::integer)
      ++by_bit_width[bucket.side][std::bit_width(bucket.key)];
  }
  Index staying = std::exchange(full_buckets_, 0);
  for (const int side : {0, 1}) {
    Index length = std::ssize(by_integer_[side]);
    Index moving = 0;
    for (Index bits = 0, below = 0; bits < 40; ++bits) {
      below += by_bit_width[side][bits];
      if (below == 0 || 8 * (in_array_[side] + below) < Index{1} << bits) continue;
      length = Index{1} << bits;
      moving = below;
    }
    make_room_scattered(by_integer_[side], length - std::ssize(by_integer_[side]));
    by_integer_[side].resize(length, no_node);
    staying -= moving;
  }

  std::vector<Bucket> others;
  resize_scattered(
      others, static_cast<Index>(std::bit_ceil<std::size_t>(std::max<Index>(64, 2 * staying))));
  buckets_.swap(others);
  for (const Bucket& bucket : others) {
    if (bucket.node != no_node) insert(bucket);
  }
}

// A hashed id waits for memory three times: for its bucket, its offset and its text. GCC takes a
// function that only prefetches for one without effect, and drops its calls unless it is inlined.
[[gnu::always_inline]] inline void NodeIds::prefetch(View<const Sought> ids) const {
  bool has_hashes = false;
  for (const Sought& id : ids) {
    has_hashes |= id.bucket.kind == Kind::hashed;
    if (is_in_array(id.bucket)) {
      __builtin_prefetch(&by_integer_[id.bucket.side][id.bucket.key]);
      continue;
    }
    const std::size_t home = home_of(id.bucket);
    __builtin_prefetch(&buckets_[home]);
    __builtin_prefetch(&buckets_[(home + 2) & (buckets_.size() - 1)]);
  }
  if (!has_hashes) return;
  std::array<Node, 2 * prefetched_edges> nodes{};
  for (Index i = 0; i < ids.size; ++i) {
    nodes[i] = std::max(0, buckets_[probe(ids[i].bucket, home_of(ids[i].bucket))].node);
    __builtin_prefetch(&offsets_[nodes[i]]);
  }
  for (Index i = 0; i < ids.size; ++i) {
    __builtin_prefetch(text_.data() + offsets_[nodes[i]]);
    __builtin_prefetch(text_.data() + std::min(offsets_[nodes[i]] + 31, std::ssize(text_)));
  }
}

template <class Id>
void NodeIds::add_edges(const IdPairs<Id>& ids, std::uint8_t target_side, Edge* edges) {
  // Sets each end in the range that has no node yet to number(its id).
  const auto fill = [&](Index begin, Index end, const auto& number) {
    std::array<Sought, 2 * prefetched_edges> sought;
    std::array<Node*, 2 * prefetched_edges> ends{};
    for (Index edge = begin; edge < end;) {
      Index count = 0;
      const auto seek = [&](Node& node, const Id* id, std::uint8_t side) {
        if (node != no_node) return;
        sought[count] = Sought(*id, side);
        ends[count++] = &node;
      };
      for (; edge < end && count + 2 <= std::ssize(sought); ++edge) {
        seek(edges[edge].source, ids.sources + edge * ids.stride, 0);
        seek(edges[edge].target, ids.targets + edge * ids.stride, target_side);
      }
      prefetch({sought.data(), count});
      for (Index i = 0; i < count; ++i) *ends[i] = number(sought[i]);
    }
  };
  // Most files have only small integers. Their cache misses overlap with reading the later ones.
  const auto place_in_array = [&](Id id, std::uint8_t side) {
    const Bucket wanted = Sought(id, side).bucket;
    if (!is_in_array(wanted) || wanted.key > std::numeric_limits<Node>::max()) return no_node;
    __builtin_prefetch(&by_integer_[side][wanted.key]);
    return static_cast<Node>(wanted.key);
  };
  const auto find_in_array = [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      edges[i] = {place_in_array(ids.sources[i * ids.stride], 0),
                  place_in_array(ids.targets[i * ids.stride], target_side)};
    }
    const Node* const sources = by_integer_[0].data();
    const Node* const targets = by_integer_[target_side].data();
    for (Edge& edge : View<Edge>{edges + begin, end - begin}) {
      if (edge.source != no_node) edge.source = sources[edge.source];
      if (edge.target != no_node) edge.target = targets[edge.target];
    }
  };
  constexpr Index block = 1 << 11;
  std::vector<char> is_complete(divide_up(ids.count, block));
  parallel_blocks(ids.count, block, [&](Index begin, Index end) {
    if (in_array_[0] + in_array_[1] > full_buckets_) {
      find_in_array(begin, end);
    } else {
      std::fill(edges + begin, edges + end, Edge{no_node, no_node});
    }
    const auto lacks_node = [](Edge edge) { return (edge.source | edge.target) < 0; };
    const auto is_done = [&] { return std::count_if(edges + begin, edges + end, lacks_node) == 0; };
    if (full_buckets_ > 0 && !is_done())
      fill(begin, end, [&](const Sought& id) { return find(id); });
    is_complete[begin / block] = is_done();
  });
  // New ids are numbered in the order of their appearance.
  for (Index begin = 0; begin < ids.count; begin += block) {
    if (is_complete[begin / block] == 0)
      fill(begin, std::min(ids.count, begin + block), [&](const Sought& id) { return add(id); });
  }
}

template void NodeIds::add_edges(const IdPairs<std::string_view>&, std::uint8_t, Edge*);
template void NodeIds::add_edges(const IdPairs<Index>&, std::uint8_t, Edge*);

}  // namespace edgestep
