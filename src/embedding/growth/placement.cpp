#include "embedding/growth/placement.h"

#include <algorithm>
#include <limits>

#include "base/parallel.h"
#include "data/graph/weighted_lists.h"

namespace edgestep {
namespace {

class Placement {
 public:
  Placement(const Graph& graph, Matrix<float> table, const std::vector<bool>& is_placed)
      : graph_(graph), table_(table), rounds_(graph.nodes, unplaced) {
    using Way = WeightedLists::Way;
    ways_.emplace_back(graph, graph.has_two_ways() ? Way::out : Way::both);
    if (graph.has_two_ways()) ways_.emplace_back(graph, Way::in);
    for (Node node = 0; node < graph.nodes; ++node) {
      if (!is_placed[node]) continue;
      rounds_[node] = 0;
      last_.push_back(node);
    }
  }

  /// Places the neighbours of the nodes that were placed last, and returns them.
  const std::vector<Node>& place_next() {
    ++round_;
    std::vector<Node> next;
    for (const WeightedLists& lists : ways_) {
      for (const Node node : last_) {
        for (Index arc = lists.offsets[node]; arc < lists.offsets[node + 1]; ++arc) {
          if (rounds_[lists.nodes[arc]] != unplaced) continue;
          rounds_[lists.nodes[arc]] = round_;
          next.push_back(lists.nodes[arc]);
        }
      }
    }
    parallel_each(std::ssize(next), 16, [&](Index i) { place(next[i]); });
    last_ = std::move(next);
    return last_;
  }

 private:
  static constexpr Index unplaced = std::numeric_limits<Index>::max();
  static constexpr Index most_peers = 64;

  struct Share {
    Node node;
    double weight;
  };

  bool is_placed(Node node) const { return rounds_[node] < round_; }

  /// Adds some placed nodes that `lists` gives `neighbour`, which together get `weight`.
  void add_peers(const WeightedLists& lists, Share neighbour, std::vector<Share>& peers) const {
    const Index first = lists.offsets[neighbour.node];
    const Index end = lists.offsets[neighbour.node + 1];
    const std::size_t before = peers.size();
    double total = 0;
    for (Index arc = first; arc < end; arc += divide_up(end - first, most_peers)) {
      if (!is_placed(lists.nodes[arc])) continue;
      peers.push_back({lists.nodes[arc], lists.weights[arc]});
      total += lists.weights[arc];
    }
    for (std::size_t i = before; i < peers.size(); ++i) peers[i].weight *= neighbour.weight / total;
  }

  /// Where edges have a direction or sides, a node is not like its neighbours but like its peers:
  /// the nodes that have the same neighbours in the same role.
  void place(Node node) const {
    std::vector<Share> neighbours;
    std::vector<Share> peers;
    for (std::size_t way = 0; way < ways_.size(); ++way) {
      const WeightedLists& lists = ways_[way];
      for (Index arc = lists.offsets[node]; arc < lists.offsets[node + 1]; ++arc) {
        if (!is_placed(lists.nodes[arc])) continue;
        neighbours.push_back({lists.nodes[arc], lists.weights[arc]});
        if (graph_.directed || !graph_.sides.empty())
          add_peers(ways_[ways_.size() - 1 - way], neighbours.back(), peers);
      }
    }
    const std::vector<Share>& shares = peers.empty() ? neighbours : peers;
    double total = 0;
    for (const Share share : shares) total += share.weight;
    for (const Share share : shares) {
      const auto weight = static_cast<float>(share.weight / total);
      for (Index i = 0; i < table_.columns; ++i) table_(node, i) += weight * table_(share.node, i);
    }
  }

  const Graph& graph_;
  Matrix<float> table_;
  std::vector<WeightedLists> ways_;
  std::vector<Index> rounds_;  ///< by node: when it was placed
  Index round_ = 0;
  std::vector<Node> last_;
};

}  // namespace

void place_by_edges(const Graph& graph, Matrix<float> table, std::vector<bool>& is_placed) {
  if (std::find(is_placed.begin(), is_placed.end(), false) == is_placed.end()) return;
  Placement placement(graph, table, is_placed);
  for (bool goes_on = true; goes_on;) {
    const std::vector<Node>& placed = placement.place_next();
    for (const Node node : placed) is_placed[node] = true;
    goes_on = !placed.empty();
  }
}

}  // namespace edgestep
