#include "embedding/evaluation/link_prediction.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "data/graph/adjacency_lists.h"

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
Ranking rank_by(const LinkTest& test, const Score& score) {
  const auto score_all = [&](const std::vector<Edge>& pairs) {
    std::vector<double> scores(pairs.size());
    parallel_each(std::ssize(pairs), 1024, [&](Index i) {
      if (pairs[i].source != no_node && pairs[i].target != no_node) scores[i] = score(pairs[i]);
    });
    return scores;
  };
  return rank(score_all(test.edges), score_all(test.non_edges));
}

}  // namespace

double link_score(Matrix<const float> embeddings, bool directed, Edge pair) {
  const Index half = embeddings.columns / 2;
  const auto product = [&](Node from, Node to) {
    const float* left = embeddings.row(from);
    return std::transform_reduce(left, left + half, embeddings.row(to) + half, 0.0, std::plus<>(),
                                 std::multiplies<>());
  };
  const double forward = product(pair.source, pair.target);
  return directed ? forward : (forward + product(pair.target, pair.source)) / 2;
}

Ranking rank_links(const Embeddings& embeddings, bool directed, const LinkTest& test) {
  const Matrix<const float> table = embeddings.matrix();
  return rank_by(test, [&](Edge pair) { return link_score(table, directed, pair); });
}

LinkMetrics evaluate_links(const Graph& graph, const Embeddings& embeddings, const LinkTest& test,
                           Index recall_at) {
  return {
      rank_links(embeddings, graph.directed, test), rank_by(test, AdamicAdar(graph)),
      rank_by(test, DegreeProduct(graph)),
      recall_at > 0 ? measure_recall(graph, embeddings.matrix(), test.edges, recall_at) : Recall(),
      recall_at};
}

}  // namespace edgestep
