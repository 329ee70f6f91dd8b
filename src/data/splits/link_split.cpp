#include "data/splits/link_split.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/counting_sort.h"
#include "base/large_vectors.h"
#include "base/parallel.h"
#include "base/parallel_shuffle.h"
#include "base/random.h"

namespace edgestep {
namespace {

/// The position of the opposite edge that goes with this one, or -1.
Index find_reverse(const Graph& graph, Edge edge, Reciprocals reciprocals) {
  if (!graph.directed || reciprocals == Reciprocals::apart) return -1;
  const Edge reverse{edge.target, edge.source};
  const auto found = std::lower_bound(graph.edges.begin(), graph.edges.end(), reverse);
  return found != graph.edges.end() && *found == reverse ? found - graph.edges.begin() : -1;
}

/// Removes from `order` the edges that Kruskal's algorithm takes. Most edges join what an earlier
/// block has joined, which all the threads can see at once.
void remove_spanning_forest(const Graph& graph, std::vector<Index>& order) {
  constexpr Index block = 1 << 16;
  std::vector<Node> ranks(graph.nodes);
  std::vector<Node> parents;
  resize_scattered(parents, graph.nodes);
  std::iota(parents.begin(), parents.end(), 0);
  boost::disjoint_sets<Node*, Node*> components(ranks.data(), parents.data());
  const auto root_of = [&](Node node) {
    while (parents[node] != node) node = parents[node];
    return node;
  };
  std::vector<Edge> roots(block);
  Index spare = 0;
  for (Index first = 0; first < std::ssize(order); first += block) {
    const Index count = std::min(block, std::ssize(order) - first);
    parallel_blocks(count, 1 << 10, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) roots[i] = graph.edges[order[first + i]];
      for (Index i = begin; i < end; ++i)
        roots[i] = {root_of(roots[i].source), root_of(roots[i].target)};
    });
    for (Index i = 0; i < count; ++i) {
      const auto [a, b] = roots[i];
      if (a == b || components.find_set(a) == components.find_set(b)) {
        order[spare++] = order[first + i];
      } else {
        components.union_set(a, b);
      }
    }
  }
  order.resize(spare);
}

/// The edges outside a random spanning forest, in random order. Of two reciprocal edges that go
/// together, only one is listed.
std::vector<Index> spare_edges(const Graph& graph, std::uint64_t seed, Reciprocals reciprocals) {
  std::vector<Index> order;
  resize_scattered(order, std::ssize(graph.edges));
  parallel_each(std::ssize(order), 1 << 16, [&](Index i) {
    const Edge edge = graph.edges[i];
    const bool leads = edge.source < edge.target ||
                       (edge.source > edge.target && find_reverse(graph, edge, reciprocals) < 0);
    order[i] = leads ? i : -1;
  });
  std::erase(order, -1);
  const RandomStream stream{seed, RandomUse::holdout};
  const Index drawn = shuffle_in_parallel(view_of(order), stream);
  remove_spanning_forest(graph, order);
  // The first spare edges are those that closed the earliest cycles, which favours dense places.
  shuffle_in_parallel(view_of(order), stream, drawn);
  return order;
}

/// Marks the first spare edges and their reverses, until `wanted` are marked.
std::vector<bool> choose_held_edges(const Graph& graph, std::vector<Index> spare, Index wanted,
                                    Reciprocals reciprocals) {
  spare.resize(std::min(wanted, std::ssize(spare)));
  release_spare(spare);
  std::vector<Index> reverses(spare.size());
  parallel_each(std::ssize(spare), 1 << 12, [&](Index i) {
    reverses[i] = find_reverse(graph, graph.edges[spare[i]], reciprocals);
  });
  std::vector<bool> held(graph.edges.size());
  for (Index i = 0; i < std::ssize(spare) && wanted > 0; ++i) {
    for (const Index edge : {spare[i], reverses[i]}) {
      if (edge < 0) continue;
      held[edge] = true;
      --wanted;
    }
  }
  return held;
}

struct TimedEdge {
  Edge edge;  ///< with its ends in the order of its row
  double time;
};

/// Each edge's earliest row, in the order of a simplified graph's edges.
std::vector<TimedEdge> first_appearances(const Graph& listed, const std::vector<double>& times) {
  std::vector<TimedEdge> firsts;
  for (Index i = 0; i < std::ssize(times); ++i) {
    if (listed.weight(i) > 0) firsts.push_back({listed.edges[i], times[i]});
  }
  const auto key = [&](const TimedEdge& row) {
    return std::tuple(listed.oriented(row.edge), row.time, row.edge.source);
  };
  tbb::parallel_sort(firsts, [&](const auto& a, const auto& b) { return key(a) < key(b); });
  const auto same_edge = [&](const TimedEdge& a, const TimedEdge& b) {
    return listed.oriented(a.edge) == listed.oriented(b.edge);
  };
  firsts.erase(std::unique(firsts.begin(), firsts.end(), same_edge), firsts.end());
  return firsts;
}

/// Returns the first time to hold out, so that about `wanted` of the rising times go. The cut is at
/// the nearest change of time, and at infinity if they are all equal.
double find_cut(View<const double> ordered, Index wanted) {
  const double* ideal = ordered.end() - std::min(wanted, ordered.size);
  const auto [before, after] = std::equal_range(ordered.begin(), ordered.end(), *ideal);
  const bool cuts_after =
      before == ordered.begin() || (after != ordered.end() && after - ideal < ideal - before);
  return !cuts_after ? *before : after != ordered.end() ? *after : INFINITY;
}

/// Trains on the rows before cut_of(edge), and holds out the edges that have no such row.
template <class CutOf>
LinkSplit split_at_cuts(const Graph& listed, const std::vector<double>& times,
                        const std::vector<TimedEdge>& firsts, Duplicates duplicates,
                        const CutOf& cut_of) {
  std::vector<std::uint8_t> is_early(times.size());
  parallel_each(std::ssize(times), 1 << 14,
                [&](Index i) { is_early[i] = times[i] < cut_of(listed.edges[i]); });
  LinkSplit split{{.nodes = listed.nodes, .directed = listed.directed, .sides = listed.sides}};
  for (Index i = 0; i < std::ssize(times); ++i) {
    if (is_early[i] == 0) continue;
    split.training.edges.push_back(listed.edges[i]);
    if (!listed.weights.empty()) split.training.weights.push_back(listed.weights[i]);
  }
  simplify(split.training, duplicates);
  for (Index i = 0; const auto& [edge, time] : firsts) {
    heartbeat_in_loop(i++);
    if (time >= cut_of(edge) && edge.source != edge.target)
      split.held_out.push_back(listed.oriented(edge));
  }
  return split;
}

/// The pairs from which non-edges are drawn.
class Candidates {
 public:
  Candidates(const Graph& graph, std::vector<Edge> also_edges, const std::vector<bool>& among)
      : graph_(graph), also_edges_(std::move(also_edges)), listed_(std::ssize(also_edges_)) {
    std::erase_if(also_edges_,
                  [](Edge edge) { return std::min(edge.source, edge.target) == no_node; });
    for (Edge& edge : also_edges_) edge = graph.oriented(edge);
    sort_edges(also_edges_);
    if (graph.sides.empty()) {
      sources_.resize(graph.nodes);
      std::iota(sources_.begin(), sources_.end(), 0);
      targets_ = sources_;
    } else {
      sources_ = graph.side(0);
      targets_ = graph.side(1);
    }
    for (std::vector<Node>* nodes : {&sources_, &targets_})
      std::erase_if(*nodes, [&](Node node) { return !among.empty() && !among[node]; });
  }

  /// Whether drawing `count` at random might mostly hit pairs that cannot be used.
  bool scarce(Index count) const {
    const Index taken = std::ssize(graph_.edges) + listed_ + graph_.nodes + count;
    return std::ssize(sources_) * std::ssize(targets_) <= 4 * taken;
  }

  std::vector<Edge> list_all() const {
    std::vector<Edge> pairs;
    for (const Node source : sources_) {
      for (const Node target : targets_) pairs.push_back(graph_.oriented({source, target}));
    }
    return pairs;
  }

  Edge draw(RandomSequence& random) const {
    const Node source = sources_[random.below(std::ssize(sources_))];
    return graph_.oriented({source, targets_[random.below(std::ssize(targets_))]});
  }

  /// Leaves each usable pair once.
  void filter(std::vector<Edge>& pairs) const {
    sort_edges(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    parallel_each(std::ssize(pairs), 1 << 14, [&](Index i) {
      const Edge pair = pairs[i];
      if (graph_.has_edge(pair) || std::binary_search(also_edges_.begin(), also_edges_.end(), pair))
        pairs[i].target = pair.source;
    });
    std::erase_if(pairs, [](Edge pair) { return pair.source == pair.target; });
  }

 private:
  const Graph& graph_;
  std::vector<Edge> also_edges_;
  Index listed_;  ///< how many also_edges were given, counting any with an unknown node
  std::vector<Node> sources_;
  std::vector<Node> targets_;
};

}  // namespace

LinkSplit hold_out_links(const Graph& graph, double share, std::uint64_t seed,
                         Reciprocals reciprocals) {
  const Index edges = std::ssize(graph.edges);
  const Index wanted = std::max<Index>(1, std::llround(share * static_cast<double>(edges)));
  const std::vector<bool> held =
      choose_held_edges(graph, spare_edges(graph, seed, reciprocals), wanted, reciprocals);

  LinkSplit split{{.nodes = graph.nodes, .directed = graph.directed, .sides = graph.sides}};
  split.training.edges.reserve(edges);
  split.training.weights.reserve(std::ssize(graph.weights));
  for (Index i = 0; i < edges; ++i) {
    (held[i] ? split.held_out : split.training.edges).push_back(graph.edges[i]);
    if (!held[i] && !graph.weights.empty()) split.training.weights.push_back(graph.weights[i]);
  }
  return split;
}

LinkSplit hold_out_latest(const Graph& listed, const std::vector<double>& times, double share,
                          Duplicates duplicates) {
  const std::vector<TimedEdge> firsts = first_appearances(listed, times);
  std::vector<double> ordered(firsts.size());
  std::ranges::transform(firsts, ordered.begin(), &TimedEdge::time);
  tbb::parallel_sort(ordered);
  const Index wanted = std::llround(share * static_cast<double>(ordered.size()));
  const double cut = find_cut(view_of(ordered), std::max<Index>(1, wanted));
  return split_at_cuts(listed, times, firsts, duplicates, [cut](Edge /*edge*/) { return cut; });
}

LinkSplit hold_out_latest_per_node(const Graph& listed, const std::vector<double>& times,
                                   double share, Duplicates duplicates) {
  const std::vector<TimedEdge> firsts = first_appearances(listed, times);
  std::vector<Index> offsets(listed.nodes + 1);
  std::vector<double> by_source(firsts.size());
  counting_sort(
      view_of(offsets),
      [&](const auto& emit) {
        for (const auto& [edge, time] : firsts) emit(edge.source, time);
      },
      [&](Index position, Node /*source*/, double time) { by_source[position] = time; });
  std::vector<double> cuts(listed.nodes, INFINITY);
  parallel_each(listed.nodes, 1 << 10, [&](Index node) {
    const View<double> own =
        view_of(by_source).part(offsets[node], offsets[node + 1] - offsets[node]);
    std::sort(own.begin(), own.end());
    const Index wanted = std::llround(share * static_cast<double>(own.size));
    if (wanted > 0) cuts[node] = find_cut(own, wanted);
  });
  // An undirected edge may be listed again from its other end. All its rows take the cut of its
  // first, or a held-out edge could be trained on.
  return split_at_cuts(listed, times, firsts, duplicates, [&](Edge edge) {
    const auto first =
        std::ranges::lower_bound(firsts, listed.oriented(edge), std::less(),
                                 [&](const TimedEdge& each) { return listed.oriented(each.edge); });
    return cuts[first != firsts.end() ? first->edge.source : edge.source];
  });
}

std::vector<Edge> draw_non_edges(const Graph& graph, std::vector<Edge> also_edges, Index count,
                                 std::uint64_t seed, const std::vector<bool>& among) {
  const Candidates candidates(graph, std::move(also_edges), among);
  RandomSequence random({seed, RandomUse::non_edges});
  std::vector<Edge> pairs;
  if (candidates.scarce(count)) {
    pairs = candidates.list_all();
    candidates.filter(pairs);
  } else {
    while (std::ssize(pairs) < count) {
      // Drawing a tenth too many makes a second round rare.
      while (std::ssize(pairs) < count + count / 10) pairs.push_back(candidates.draw(random));
      candidates.filter(pairs);
    }
  }
  random.shuffle(view_of(pairs));
  pairs.resize(std::min(count, std::ssize(pairs)));
  return pairs;
}

std::vector<Edge> draw_matched_non_edges(const Graph& graph, const std::vector<Edge>& edges,
                                         std::vector<Edge> also_edges, Index count,
                                         std::uint64_t seed) {
  also_edges.insert(also_edges.end(), edges.begin(), edges.end());
  for (Edge& edge : also_edges) edge = graph.oriented(edge);
  sort_edges(also_edges);
  RandomSequence random({seed, RandomUse::non_edges, 1});
  const auto draw_edge = [&] {
    const Edge edge = from_first_side(graph, edges[random.below(std::ssize(edges))]);
    const bool turns = !graph.directed && graph.sides.empty() && random.below(2) == 1;
    return turns ? Edge{edge.target, edge.source} : edge;
  };
  // Nearly every such pair of a nearly complete graph is an edge, so the search must give up.
  constexpr Index tries_per_pair = 20;
  std::vector<Edge> pairs;
  for (Index i = 0; i < tries_per_pair * count && std::ssize(pairs) < count; ++i) {
    heartbeat_in_loop(i);
    const Edge pair = graph.oriented({draw_edge().source, draw_edge().target});
    if (pair.source != pair.target && !graph.has_edge(pair) &&
        !std::binary_search(also_edges.begin(), also_edges.end(), pair))
      pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace edgestep
