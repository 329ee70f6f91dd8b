#include "embedding/evaluation/link_prediction.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "data/graph/adjacency_lists.h"
#include "embedding/ranking/pair_scores.h"

namespace edgestep {
namespace {

/// Σ 1 / ln(degree) over common neighbours, with no regard to direction, weights or self loops.
class AdamicAdar {
 public:
  explicit AdamicAdar(const Graph& graph) : neighbours_(graph, AdjacencyLists::Way::both) {}

  double operator()(Edge pair) const {
    View<const Node> few = neighbours_[pair.source];
    View<const Node> many = neighbours_[pair.target];
    if (few.size > many.size) std::swap(few, many);
    double score = 0;
    for (const Node neighbour : few) {
      // A leaf is a common neighbour only of a node and itself, and would divide by ln 1.
      if (std::binary_search(many.begin(), many.end(), neighbour) &&
          neighbours_[neighbour].size > 1) {
        score += 1 / std::log(static_cast<double>(neighbours_[neighbour].size));
      }
    }
    return score;
  }

 private:
  AdjacencyLists neighbours_;
};

/// The source's out-degree times the target's in-degree.
class DegreeProduct {
 public:
  explicit DegreeProduct(const Graph& graph) : out_(graph.nodes), in_(graph.nodes) {
    graph.for_each_arc([&](Node source, Node target, float /*weight*/) {
      ++out_[source];
      ++in_[target];
    });
  }

  double operator()(Edge pair) const { return out_[pair.source] * in_[pair.target]; }

 private:
  std::vector<double> out_;
  std::vector<double> in_;
};

template <class Score>
Ranking rank_by(const LinkTest& known, const Score& score) {
  const auto score_all = [&](const std::vector<Edge>& pairs) {
    std::vector<double> scores(pairs.size());
    parallel_each(std::ssize(pairs), 1024, [&](Index i) { scores[i] = score(pairs[i]); });
    return scores;
  };
  return rank(score_all(known.edges), score_all(known.non_edges));
}

/// A blend scores a pair as its source sees it, but an undirected pair's ends come in any order. It
/// is scored from its first side or, without sides, from both ends.
std::vector<double> score_either_way(Backend& backend, const LinkModel& model,
                                     std::vector<Edge> pairs) {
  const Graph& graph = model.graph();
  const std::size_t count = pairs.size();
  const bool from_both =
      !graph.directed && graph.sides.empty() && !model.embeddings().blend.empty();
  for (std::size_t i = 0; i < count; ++i) {
    const Edge reversed{pairs[i].target, pairs[i].source};
    if (from_both) pairs.push_back(reversed);
    if (!graph.sides.empty() && graph.sides[reversed.source] == 0) pairs[i] = reversed;
  }
  std::vector<double> scores = score_pairs(backend, model, pairs);
  for (std::size_t i = count; i < scores.size(); ++i) scores[i - count] += scores[i];
  scores.resize(count);
  return scores;
}

}  // namespace

Ranking rank_links(Backend& backend, const LinkModel& model, const LinkTest& known) {
  // Together, so that a blend walks once from each source.
  std::vector<Edge> pairs = known.edges;
  pairs.insert(pairs.end(), known.non_edges.begin(), known.non_edges.end());
  const std::vector<double> scores = score_either_way(backend, model, std::move(pairs));
  const auto middle = scores.begin() + std::ssize(known.edges);
  return rank({scores.begin(), middle}, {middle, scores.end()});
}

LinkMetrics evaluate_links(Backend& backend, const LinkModel& model, LinkTest test,
                           const RecallSettings& recall) {
  const auto is_unknown = [](Edge pair) { return std::min(pair.source, pair.target) == no_node; };
  const auto unknown = static_cast<Index>(std::erase_if(test.edges, is_unknown) +
                                          std::erase_if(test.non_edges, is_unknown));
  const Graph& graph = model.graph();
  return {rank_links(backend, model, test), rank_by(test, AdamicAdar(graph)),
          rank_by(test, DegreeProduct(graph)),
          measure_recall(backend, model, {graph, test.edges}, recall, test.known_nodes), unknown};
}

}  // namespace edgestep
