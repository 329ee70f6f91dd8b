#pragma once

#include <string_view>
#include <vector>

#include <bit>
#include "base/view.h"

namespace edgestep {

/// Where a key's search starts in a hash table, whose size is a power of two.
inline std::size_t home_bucket(std::uint64_t key, std::size_t buckets) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = key * golden_ratio;
  return (mixed ^ mixed >> 32) * golden_ratio >> (64 - std::countr_zero(buckets));
}

/// Users' node ids, numbered by first appearance. The same text on the two sides of a bipartite
/// graph names two nodes. The ids lie end to end under a flat hash table, because a map of strings
/// would take more memory than the graph.
class NodeIds {
 public:
  Index size() const { return std::ssize(sides_); }

  /// A node's id. The view is followed by a zero byte, and lasts until the next add().
  std::string_view operator[](Index node) const {
    return {text_.data() + offsets_[node],
            static_cast<std::size_t>(offsets_[node + 1] - offsets_[node] - 1)};
  }
  const std::vector<std::uint8_t>& sides() const { return sides_; }

  /// All the ids, each followed by a zero byte.
  const std::vector<char>& text() const { return text_; }
  Index bytes() const {
    return view_of(text_).bytes() + view_of(offsets_).bytes() + size() + view_of(buckets_).bytes();
  }

  /// The id's number, or no_node.
  Node find(std::string_view id, std::uint8_t side = 0) const;
  /// The id's number, which is new if the id is.
  Node add(std::string_view id, std::uint8_t side = 0) { return add(id, key_of(id, side)); }

  /// Numbers an id, and spares the hash table. find() then has to scan all the ids, and add() must
  /// not be called, until index_all() has been.
  void append(std::string_view id, std::uint8_t side);
  void index_all();

  /// Adds many ids at once, so that their cache misses overlap. Every second id is on `odd_side`.
  void add(View<const std::string_view> ids, std::uint8_t odd_side, Node* nodes);

 private:
  /// An id of up to 8 bytes is its own key, and is found without reading its text.
  struct Bucket {
    std::uint64_t key = 0;
    std::uint8_t side = 0;
    bool is_hash = false;
    Node node = no_node;
  };

  static Bucket key_of(std::string_view id, std::uint8_t side);
  std::size_t home_of(const Bucket& wanted) const {
    return home_bucket(wanted.key, buckets_.size());
  }
  std::size_t find_bucket(std::string_view id, const Bucket& wanted) const;
  Node add(std::string_view id, const Bucket& wanted);
  void grow();

  std::vector<char> text_;
  std::vector<Index> offsets_{0};
  std::vector<std::uint8_t> sides_;
  /// The number of buckets is a power of two, and at most 3/4 of them are in use.
  Index full_buckets_ = 0;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(64);
};

}  // namespace edgestep
