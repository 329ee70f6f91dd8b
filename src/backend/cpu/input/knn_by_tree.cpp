// Each query collects every point within a limit, from the boxes that reach that far, and ranks
// them. The limit is a guess from an earlier query, which is near in the tree; a guess that
// collects too few is raised. Rounding is monotonic, so a box is never farther than a point inside
// it.
#include <array>
#include <utility>

#include "backend/cpu/edge_conv/parallel_graphs.h"
#include "backend/cpu/input/box_tree.h"
#include "backend/cpu/input/knn.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/input/knn_by_tree.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/input/nearest-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// Coordinates is 0 where their number is known only at run time.
template <int Coordinates>
class TreeSearch {
 public:
  TreeSearch(const BoxTree& tree, Matrix<const float> points) : tree_(tree), points_(points) {}

  void run(Index begin, Index end, const Neighbours& neighbours) {
    float last_distance = INFINITY;
    // The guess is from the query before the last, so that a search can start while the last
    // query's list is still being sorted.
    float guess = INFINITY;
    for (Index place = begin; place < end; ++place) {
      const View<Node> soon = neighbours.of(tree_.nodes()[std::min(place + 2, end - 1)]);
      prefetch_row(as_matrix(soon, 1, soon.size), 0);
      const Node last = std::exchange(centre_, tree_.nodes()[place]);
      const View<Node> out = neighbours.others(centre_);
      if (last_distance == 0 && has_same_list(last, neighbours)) {
        std::ranges::copy(neighbours.others(last), out.data);
        continue;
      }
      std::copy_n(points_.row(centre_), coordinates(), query_.data());
      if (guess == INFINITY || !collect(out.size, guess)) {
        const float enough = sure_limit(place, out.size);
        if (!(2 * guess < enough && collect(out.size, 2 * guess))) collect(out.size, enough);
      }
      guess = 1.45F * last_distance;
      last_distance = nearest_.finish(out.data, centre_);
    }
  }

 private:
  static constexpr Index width = BoxTree::width;

  using Query = std::array<float, (Coordinates > 0 ? Coordinates : most_exact_coordinates)>;

  Index coordinates() const { return Coordinates > 0 ? Coordinates : points_.columns; }

  /// Whether this centre has the same list as the centre `last`, all of whose neighbours coincide
  /// with it. Points at one place all take the lowest numbers there, so only those few need a
  /// search, which must visit every such point.
  bool has_same_list(Node last, const Neighbours& neighbours) const {
    const View<const Node> list = neighbours.others(last);
    return std::min(last, centre_) > list[list.size - 1] &&
           std::equal(query_.data(), query_.data() + coordinates(), points_.row(centre_));
  }

  HWY_INLINE hn::Vec<Floats> distances_to(const Query& query, const float* block) const {
    const Floats tag;
    auto sum = hn::Zero(tag);
    for (Index i = 0; i < coordinates(); ++i) {
      const auto difference = hn::Sub(hn::Set(tag, query[i]), hn::LoadU(tag, block + i * width));
      sum = hn::Add(sum, hn::Mul(difference, difference));
    }
    return sum;
  }

  /// The distance of the farthest of some k + 1 points around `place`.
  float sure_limit(Index place, Index k) const {
    const Floats tag;
    const Index first = std::clamp<Index>(place - k / 2, 0, tree_.nodes().size - (k + 1));
    auto farthest = hn::Zero(tag);
    for (Index i = first / lanes() * lanes(); i <= first + k; i += lanes()) {
      const auto distances = distances_to(query_, tree_.block(i / width) + i % width);
      farthest = hn::IfThenElse(hn::Gt(distances, farthest), distances, farthest);
    }
    return hn::GetLane(hn::MaxOfLanes(tag, farthest));
  }

  bool collect(Index k, float limit) {
    nearest_.start(k, limit);
    visit(tree_.top_level(), 0);
    return nearest_.has_enough();
  }

  /// Lists the boxes of a group that reach within the limit.
  HWY_INLINE Index find_near_boxes(int level, Index group, Node* near) const {
    const Floats tag;
    const Index boxes = std::min(Index{width}, tree_.box_count(level) - group * width);
    Index count = 0;
    for (Index lane = 0; lane < boxes; lane += lanes()) {
      auto sum = hn::Zero(tag);
      for (Index i = 0; i < coordinates(); ++i) {
        const float* sides = tree_.boxes(level, group) + i * 2 * width + lane;
        const auto query = hn::Set(tag, query_[i]);
        const auto closest =
            hn::Min(hn::Max(query, hn::LoadU(tag, sides)), hn::LoadU(tag, sides + width));
        sum = hn::Add(sum, hn::Mul(hn::Sub(query, closest), hn::Sub(query, closest)));
      }
      const auto keep =
          hn::And(hn::Le(sum, hn::Set(tag, nearest_.limit())), hn::FirstN(tag, boxes - lane));
      const auto numbers = numbers_from(group * width + lane);
      hn::StoreU(compress(numbers, keep), Nodes{}, near + count);
      count += hn::CountTrue(tag, keep);
    }
    return count;
  }

  void visit(int level, Index group) {
    Node near[2 * width];
    const Index count = find_near_boxes(level, group, near);
    if (level > 0) {
      for (Index i = 0; i < count; ++i) visit(level - 1, near[i]);
      return;
    }
    const Index per_block = width / lanes();
    const float* const blocks = tree_.block(0);
    const Node* const nodes = tree_.nodes().data;
    const Query query = query_;
    nearest_.offer(count * per_block, centre_, [&](Index i) HWY_ATTR {
      const Index first = near[i / per_block] * width;
      const Index lane = i % per_block * lanes();
      return Nearest::Candidates{distances_to(query, blocks + first * coordinates() + lane),
                                 hn::LoadU(Nodes{}, nodes + first + lane)};
    });
  }

  BoxTree tree_;
  Matrix<const float> points_;
  Node centre_ = no_node;
  Query query_{};
  Nearest nearest_;
};

void search_tree(const BoxTree& tree, Matrix<const float> points, const Neighbours& neighbours,
                 Index begin, Index end) {
  if (points.columns == 3) return TreeSearch<3>(tree, points).run(begin, end, neighbours);
  TreeSearch<0>(tree, points).run(begin, end, neighbours);
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(search_tree);

namespace {

/// How many places the trees of these graphs need, each with its padding.
Index places_for(Index graphs, Index nodes) {
  return (nodes / BoxTree::width + graphs) * BoxTree::width;
}

}  // namespace

Index knn_by_tree_scratch_bytes(const BatchShape& shape, Index coordinates) {
  return Scratch::bytes_for<BoxTree::Storage>(places_for(shape.graphs, shape.nodes), coordinates);
}

void knn_by_tree(Matrix<const float> points, const Neighbours& neighbours, Scratch scratch) {
  const BoxTree::Storage storage(scratch, places_for(neighbours.graphs(), points.rows),
                                 points.columns);
  const View<const Index> offsets = neighbours.graph_offsets;
  parallel_each(neighbours.graphs(), graphs_per_task(offsets), [&](Index graph) {
    const Index first = offsets[graph];
    if (first == offsets[graph + 1]) return;
    const BoxTree tree(points, first, offsets[graph + 1], storage, places_for(graph, first));
    std::copy(tree.nodes().begin(), tree.nodes().end(), &neighbours.order[first]);
    if (neighbours.others(first).empty()) return;
    parallel_blocks(tree.nodes().size, 512, [&](Index begin, Index end) {
      HWY_DYNAMIC_DISPATCH(search_tree)(tree, points, neighbours, begin, end);
    });
  });
}

}  // namespace edgestep
#endif
