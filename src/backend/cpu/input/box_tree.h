#pragma once

#include <array>

#include "runtime/scratch.h"

namespace edgestep {

/// One graph's points, split at medians into blocks of `width`. Each block has a bounding box, each
/// `width` boxes have one more, and so on, so that one SIMD pass tests all of a box's children.
class BoxTree {
 public:
  static constexpr Index width = row_alignment;

  /// The memory for the trees of a batch. A tree takes as many places as its nodes, rounded up to
  /// width.
  struct Storage {
    Storage(Scratch& scratch, Index places, Index coordinates);

    View<Node> nodes;
    View<float> points;
    View<float> boxes;
    View<std::int64_t> keys;
  };

  /// Builds the tree of the rows [begin, end) of `points`, in the storage from the place `first`
  /// on.
  BoxTree(Matrix<const float> points, Index begin, Index end, const Storage& storage, Index first);

  /// The nodes, block after block.
  View<const Node> nodes() const { return nodes_; }
  /// A block's points, as [coordinates, width]. The last block is padded with NaN.
  const float* block(Index i) const { return points_ + i * coordinates_ * width; }

  /// Level 0 has a box for each block, and the top level has at most `width`.
  int top_level() const { return top_level_; }
  Index box_count(int level) const { return counts_[level]; }
  /// [coordinates, 2, width]: the lower and upper sides of the boxes from group · width on.
  float* boxes(int level, Index group) const {
    return levels_[level] + group * coordinates_ * 2 * width;
  }

 private:
  static constexpr int most_levels = 8;

  void split(Matrix<const float> points, Index begin, Index end);
  void build_boxes(float* buffer);

  Index coordinates_;
  View<Node> nodes_;
  float* points_;
  std::int64_t* keys_;
  int top_level_ = 0;
  std::array<Index, most_levels> counts_{};
  std::array<float*, most_levels> levels_{};
};

}  // namespace edgestep
