#include "backend/cpu/input/box_tree.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace edgestep {
namespace {

/// The coordinate along which the nodes spread furthest. It is judged from a sample, since the
/// choice affects only the speed.
Index widest_coordinate(Matrix<const float> points, View<const Node> nodes) {
  const Index step = divide_up(nodes.size, 16);
  Index widest = 0;
  float largest_extent = 0;
  for (Index coordinate = 0; coordinate < points.columns; ++coordinate) {
    float low = INFINITY;
    float high = -INFINITY;
    for (Index i = 0; i < nodes.size; i += step) {
      low = std::min(low, points(nodes[i], coordinate));
      high = std::max(high, points(nodes[i], coordinate));
    }
    if (high - low > largest_extent) {
      largest_extent = high - low;
      widest = coordinate;
    }
  }
  return widest;
}

/// A value and a node as one number, which orders by the value first. NaN counts as infinity.
std::int64_t split_key(float value, Node node) {
  const auto bits = std::bit_cast<std::int32_t>(std::isnan(value) ? INFINITY : value);
  return std::int64_t{bits ^ (bits >> 31 & INT32_MAX)} << 32 | node;
}

/// Moves the smallest of some distinct keys before `middle`. std::nth_element branches on every
/// comparison, and the processor guesses half of those wrong.
void move_smallest_first(std::int64_t* begin, std::int64_t* middle, std::int64_t* end) {
  for (int rounds_left = 32; begin < middle && middle < end; --rounds_left) {
    if (rounds_left == 0 || end - begin < 3) return std::nth_element(begin, middle, end);
    const Index size = end - begin;
    const auto [low, high] = std::minmax({begin[size / 6], begin[size - 1 - size / 6]});
    // The median of three keys is larger than one of them, so neither part is empty.
    const std::int64_t pivot = std::clamp(begin[size / 2], low, high);
    std::int64_t* border = begin;
    for (std::int64_t* next = begin; next < end; ++next) {
      const std::int64_t key = *next;
      *next = *border;
      *border = key;
      border += key < pivot ? 1 : 0;
    }
    (border <= middle ? begin : end) = border;
  }
}

}  // namespace

BoxTree::Storage::Storage(Scratch& scratch, Index places, Index coordinates)
    : nodes(scratch.take<Node>(places)),
      points(scratch.take<float>(places * coordinates)),
      boxes(scratch.take<float>(places * coordinates * 2)),
      keys(scratch.take<std::int64_t>(places)) {}

BoxTree::BoxTree(Matrix<const float> points, Index begin, Index end, const Storage& storage,
                 Index first)
    : coordinates_(points.columns),
      nodes_(storage.nodes.part(first, end - begin)),
      points_(storage.points.data + first * coordinates_),
      keys_(storage.keys.data + first) {
  const Index places = round_up(nodes_.size, width);
  std::iota(nodes_.data, nodes_.data + nodes_.size, static_cast<Node>(begin));
  std::fill(nodes_.data + nodes_.size, nodes_.data + places, no_node);
  split(points, 0, nodes_.size);
  for (Index place = 0; place < places; ++place) {
    float* lane = points_ + place / width * coordinates_ * width + place % width;
    for (Index coordinate = 0; coordinate < coordinates_; ++coordinate) {
      lane[coordinate * width] = place < nodes_.size ? points(nodes_[place], coordinate) : NAN;
    }
  }
  build_boxes(storage.boxes.data + first * coordinates_ * 2);
}

void BoxTree::split(Matrix<const float> points, Index begin, Index end) {
  if (end - begin <= width) return;
  const Index coordinate = widest_coordinate(points, nodes_.part(begin, end - begin));
  for (Index i = begin; i < end; ++i)
    keys_[i] = split_key(points(nodes_[i], coordinate), nodes_[i]);
  // A power of two on the left makes every aligned group of boxes one subtree.
  const Index middle = begin + static_cast<Index>(std::bit_floor<std::uint64_t>(end - begin - 1));
  move_smallest_first(keys_ + begin, keys_ + middle, keys_ + end);
  for (Index i = begin; i < end; ++i) nodes_[i] = static_cast<Node>(keys_[i]);

  const auto left = [&] { split(points, begin, middle); };
  const auto right = [&] { split(points, middle, end); };
  if (end - begin > 8192) return tbb::parallel_invoke(left, right);
  left();
  right();
}

void BoxTree::build_boxes(float* buffer) {
  Index children = nodes_.size;
  for (int level = 0; level == 0 || children > width; ++level) {
    top_level_ = level;
    counts_[level] = divide_up(children, width);
    levels_[level] = buffer;
    buffer = std::fill_n(buffer, round_up(counts_[level], width) * coordinates_ * 2, 0.0F);
    for (Index box = 0; box < counts_[level]; ++box) {
      const Index count = std::min(width, children - box * width);
      for (Index coordinate = 0; coordinate < coordinates_; ++coordinate) {
        const float* lows = level == 0 ? block(box) + coordinate * width
                                       : boxes(level - 1, box) + coordinate * 2 * width;
        const float* highs = level == 0 ? lows : lows + width;
        float low = INFINITY;
        float high = -INFINITY;
        for (Index i = 0; i < count; ++i) {
          low = std::min(low, lows[i]);
          high = std::max(high, highs[i]);
        }
        float* sides = boxes(level, box / width) + coordinate * 2 * width + box % width;
        sides[0] = low;
        sides[width] = high;
      }
    }
    children = counts_[level];
  }
}

}  // namespace edgestep
