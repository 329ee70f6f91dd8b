#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// The ids of some edges' ends, as text or as integers. An integer stands for its decimal text.
template <class Id>
struct IdPairs {
  const Id* sources = nullptr;
  const Id* targets = nullptr;
  Index count = 0;
  Index stride = 1;  ///< the distance from one edge's id to the next one's
};

/// Users' node ids, numbered by first appearance. The same text on the two sides of a bipartite
/// graph names two nodes. The ids lie end to end under a flat hash table, because a map of strings
/// would take more memory than the graph. Small whole numbers, which most ids are, index an array
/// instead.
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
  Index bytes() const;

  /// The id's number, or no_node.
  Node find(std::string_view id, std::uint8_t side = 0) const;
  /// The id's number, which is new if the id is.
  Node add(std::string_view id, std::uint8_t side = 0);

  /// Numbers an id, and spares the hash table. find() then has to scan all the ids, and add() must
  /// not be called, until index_all() has been.
  void append(std::string_view id, std::uint8_t side);
  void index_all();

  /// Writes the edges that add() would give for each source and then its target. All the threads
  /// look for the ids that are known. Id is std::string_view or Index.
  template <class Id>
  void add_edges(const IdPairs<Id>& ids, std::uint8_t target_side, Edge* edges);

 private:
  /// Only a hashed id has to be compared with its text.
  enum class Kind : std::uint8_t { integer, short_text, hashed };

  struct Bucket {
    std::uint64_t key = 0;
    std::uint8_t side = 0;
    Kind kind = Kind::integer;
    Node node = no_node;
  };

  /// An id, ready to be looked for.
  struct Sought {
    Sought() = default;
    Sought(Index id, std::uint8_t side) : bucket{static_cast<std::uint64_t>(id), side} {}
    Sought(std::string_view id, std::uint8_t side);

    Bucket bucket;
    std::string_view text;  ///< empty for an id that came as an integer
  };

  bool is_in_array(const Bucket& wanted) const;
  std::size_t home_of(const Bucket& wanted) const;
  /// The first bucket from `at` on that is empty, or has the key.
  std::size_t probe(const Bucket& wanted, std::size_t at) const;
  /// The id's bucket, which is empty if the id is new.
  std::size_t find_bucket(const Sought& id) const;
  Node find(const Sought& id) const;
  Node add(const Sought& id);
  void prefetch(View<const Sought> ids) const;
  /// Puts an id that is not among the others into the array or into a bucket.
  void insert(const Bucket& bucket);
  /// Inserts a new id, and makes room for the next.
  void index(Bucket bucket, Node node);
  Index indexed() const { return full_buckets_ + in_array_[0] + in_array_[1]; }
  void grow();

  std::vector<char> text_;
  std::vector<Index> offsets_{0};
  std::vector<std::uint8_t> sides_;
  /// For each side, the nodes of the integers from 0. At least 1 in 8 of those is an id.
  std::array<std::vector<Node>, 2> by_integer_;
  std::array<Index, 2> in_array_{};
  /// The number of buckets is a power of two, and at most 3/4 of them are in use.
  Index full_buckets_ = 0;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(64);
};

}  // namespace edgestep
