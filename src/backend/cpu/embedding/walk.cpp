#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "ops/embedding/graph_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/embedding/walk.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// A batch of walks moves in step, so that their cache misses overlap.
void walk_batch(const Csr& graph, const Walks& walks, Matrix<Node> visited, Index begin,
                Index end) {
  const Index count = end - begin;
  RandomBatch random;
  Node nodes[RandomBatch::size];
  Index arcs[RandomBatch::size];
  std::copy_n(&walks.starts[begin], count, nodes);
  for (Index step = 0; step < visited.columns; ++step) {
    const Index word = step % RandomBlock::size;
    if (word == 0) random.draw(walks.random, {walks.first_item + begin}, step / RandomBlock::size);
    for (Index i = 0; i < count; ++i) arcs[i] = choose_arc(graph, nodes[i], random.bits[word][i]);
    for (Index i = 0; i < count; ++i) {
      nodes[i] = arcs[i] < 0 ? no_node : graph.targets[arcs[i]];
      visited(begin + i, step) = nodes[i];
    }
  }
}

/// Unless the source is a hub, comparing a vector of nodes with every neighbour beats searching for
/// each.
void reject_neighbours(const Csr& graph, Index source, View<Node> nodes) {
  const View<const Node> neighbours =
      graph.targets.part(graph.offsets[source], graph.offsets[source + 1] - graph.offsets[source]);
  if (neighbours.size > 8 * lanes()) {
    for (Node& node : nodes) node = unless_neighbour(graph, source, node);
    return;
  }
  const Integers tag;
  HWY_ALIGN Node some[row_alignment] = {};
  for (Index first = 0; first < nodes.size; first += lanes()) {
    const Index count = std::min(lanes(), nodes.size - first);
    hn::SafeCopyN(count, tag, &nodes[first], some);
    const auto candidates = hn::Load(tag, some);
    auto found = hn::FirstN(tag, 0);
    for (const Node neighbour : neighbours)
      found = hn::Or(found, hn::Eq(candidates, hn::Set(tag, neighbour)));
    if (hn::AllFalse(tag, found)) continue;
    hn::Store(hn::IfThenElse(found, hn::Set(tag, no_node), candidates), tag, some);
    std::copy_n(some, count, &nodes[first]);
  }
}

void draw_batch(const Csr& graph, const Negatives& negatives, Matrix<Node> drawn, Index begin,
                Index end) {
  const RowRange sources{negatives.sources[begin], end - begin, negatives.sources.step};
  RandomBatch random;
  for (Index first = 0; first < drawn.columns; first += RandomBlock::size) {
    random.draw(negatives.random, sources, first / RandomBlock::size);
    const Index words = std::min<Index>(RandomBlock::size, drawn.columns - first);
    for (Index i = 0; i < sources.count; ++i) {
      for (Index word = 0; word < words; ++word) {
        drawn(begin + i, first + word) =
            choose_candidate(graph, negatives.sides, sources[i], random.bits[word][i]);
      }
    }
  }
  for (Index i = 0; i < sources.count; ++i)
    reject_neighbours(graph, sources[i], {drawn.row(begin + i), drawn.columns});
}

/// A product in float64 gives the exact quotient and, unlike a division, is vectorised.
void locate_batch(RowRange rows, View<Node> nodes) {
  const double inverse = 1 / static_cast<double>(rows.step);
  const auto first = static_cast<Node>(rows.first);
  const auto step = static_cast<Node>(rows.step);
  for (Node& node : nodes) {
    const auto position = static_cast<Node>((node + 0.5) * inverse);
    node = node - position * step == first ? position : no_node;
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(walk_batch);
HWY_EXPORT(draw_batch);
HWY_EXPORT(locate_batch);

constexpr Index batch = HWY_NAMESPACE::RandomBatch::size;

void CpuBackend::walk(const Csr& graph, const Walks& walks, Matrix<Node> visited) {
  parallel_blocks(visited.rows, batch, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(walk_batch)(graph, walks, visited, begin, end);
  });
}

void CpuBackend::draw_negatives(const Csr& graph, const Negatives& negatives, Matrix<Node> drawn) {
  parallel_blocks(drawn.rows, batch, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(draw_batch)(graph, negatives, drawn, begin, end);
  });
}

void CpuBackend::locate_nodes(RowRange rows, View<Node> nodes) {
  parallel_blocks(nodes.size, 1 << 14, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(locate_batch)(rows, nodes.part(begin, end - begin));
  });
}

}  // namespace edgestep
#endif
