// Stored checkpoints depend on every number that this file computes.
#include <algorithm>

#include "data/graph_sets/shuffle.h"

namespace edgestep {
namespace {

constexpr Index least_window_bytes = Index{4} << 20;
constexpr Index most_window_bytes = Index{128} << 20;
constexpr Index least_blocks_per_window = 32;
constexpr Index blocks_per_chunk = 4;

/// Each window gets a block of neighbouring graphs from every part of the set, and is shuffled.
std::vector<Index> arrange_in_windows(const GraphSet& set, View<const Index> graphs,
                                      Index block_nodes, Index windows, RandomSequence& random) {
  std::vector<View<const Index>> blocks;
  Index nodes_left = 0;
  for (const Index& graph : graphs) {
    if (nodes_left <= 0) {
      blocks.push_back({&graph, 0});
      nodes_left = block_nodes;
    }
    ++blocks.back().size;
    nodes_left -= set.nodes(graph);
  }

  blocks.resize(round_up(std::ssize(blocks), windows));
  for (Index first = 0; first < std::ssize(blocks); first += windows) {
    random.shuffle(view_of(blocks).part(first, windows));
  }
  std::vector<Index> order;
  for (Index window = 0; window < windows; ++window) {
    const Index begin = std::ssize(order);
    for (Index block = window; block < std::ssize(blocks); block += windows) {
      order.insert(order.end(), blocks[block].begin(), blocks[block].end());
    }
    random.shuffle(view_of(order).part(begin, std::ssize(order) - begin));
  }
  return order;
}

}  // namespace

std::vector<Index> first_release_order(const GraphSet& set, View<const Index> graphs,
                                       RandomStream stream) {
  RandomSequence random(stream);
  Index all_nodes = 0;
  for (const Index graph : graphs) all_nodes += set.nodes(graph);
  const Index node_bytes = Index{sizeof(float)} * (set.feature_count() + set.coordinate_count());
  const Index block_nodes = set.storage().chunk_nodes / blocks_per_chunk;
  const Index window_nodes =
      std::clamp(block_nodes * least_blocks_per_window, divide_up(least_window_bytes, node_bytes),
                 divide_up(most_window_bytes, node_bytes));
  if (block_nodes * graphs.size > all_nodes && all_nodes > window_nodes) {
    return arrange_in_windows(
        set, graphs, std::min(block_nodes, divide_up(window_nodes, least_blocks_per_window)),
        divide_up(all_nodes, window_nodes), random);
  }
  std::vector<Index> order(graphs.begin(), graphs.end());
  random.shuffle(view_of(order));
  return order;
}

}  // namespace edgestep
