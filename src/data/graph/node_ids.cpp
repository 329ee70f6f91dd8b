#include "data/graph/node_ids.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "edgestep/error.h"

namespace edgestep {

NodeIds::Bucket NodeIds::key_of(std::string_view id, std::uint8_t side) {
  const std::size_t size = id.size();
  if (size > sizeof(Bucket::key)) return {std::hash<std::string_view>{}(id), side, true};
  // No id holds a zero byte, so different ids stay different when padded with zeros. Two loads that
  // may overlap cover the id without a loop.
  const auto load = [&]<class Word>(Word word, std::size_t at) {
    std::memcpy(&word, id.data() + at, sizeof(word));
    return std::uint64_t{word} << 8 * at;
  };
  if (size >= 4) return {load(std::uint32_t{}, 0) | load(std::uint32_t{}, size - 4), side};
  if (size >= 2) return {load(std::uint16_t{}, 0) | load(std::uint16_t{}, size - 2), side};
  return {size == 1 ? load(std::uint8_t{}, 0) : 0, side};
}

std::size_t NodeIds::find_bucket(std::string_view id, const Bucket& wanted) const {
  for (std::size_t at = home_of(wanted);; at = (at + 1) & (buckets_.size() - 1)) {
    const Bucket& bucket = buckets_[at];
    if (bucket.node == no_node) return at;
    if (bucket.key != wanted.key || bucket.side != wanted.side || bucket.is_hash != wanted.is_hash)
      continue;
    if (!bucket.is_hash || (*this)[bucket.node] == id) return at;
  }
}

Node NodeIds::find(std::string_view id, std::uint8_t side) const {
  if (full_buckets_ == size()) return buckets_[find_bucket(id, key_of(id, side))].node;
  for (Node node = 0; node < size(); ++node) {
    if (sides_[node] == side && (*this)[node] == id) return node;
  }
  return no_node;
}

void NodeIds::index_all() {
  if (full_buckets_ == size()) return;
  buckets_.assign(std::bit_ceil<std::size_t>(4 * size() / 3 + 1), {});
  for (Node node = 0; node < size(); ++node) {
    Bucket wanted = key_of((*this)[node], sides_[node]);
    wanted.node = node;
    buckets_[find_bucket((*this)[node], wanted)] = wanted;
  }
  full_buckets_ = size();
}

void NodeIds::append(std::string_view id, std::uint8_t side) {
  if (size() == std::numeric_limits<Node>::max()) {
    throw InputError("the graph has more than 2,147,483,647 nodes, which is edgestep's limit");
  }
  text_.insert(text_.end(), id.begin(), id.end());
  text_.push_back('\0');
  offsets_.push_back(std::ssize(text_));
  sides_.push_back(side);
}

Node NodeIds::add(std::string_view id, const Bucket& wanted) {
  Bucket& bucket = buckets_[find_bucket(id, wanted)];
  if (bucket.node != no_node) return bucket.node;
  const auto node = static_cast<Node>(size());
  append(id, wanted.side);
  bucket = wanted;
  bucket.node = node;
  if (4 * ++full_buckets_ > 3 * std::ssize(buckets_)) grow();
  return node;
}

void NodeIds::add(View<const std::string_view> ids, std::uint8_t odd_side, Node* nodes) {
  constexpr Index ahead = 32;
  std::array<Bucket, ahead> keys;
  for (Index i = 0; i < ids.size + ahead; ++i) {
    Bucket& key = keys[i % ahead];
    if (i >= ahead) nodes[i - ahead] = add(ids[i - ahead], key);
    if (i >= ids.size) continue;
    key = key_of(ids[i], i % 2 == 1 ? odd_side : 0);
    __builtin_prefetch(&buckets_[home_of(key)]);
  }
}

void NodeIds::grow() {
  const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()));
  for (const Bucket& bucket : old) {
    if (bucket.node == no_node) continue;
    std::size_t at = home_of(bucket);
    while (buckets_[at].node != no_node) at = (at + 1) & (buckets_.size() - 1);
    buckets_[at] = bucket;
  }
}

}  // namespace edgestep
