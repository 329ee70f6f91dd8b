#include "embedding/evaluation/recommendation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"

namespace edgestep {
namespace {

constexpr std::size_t most_sampled_sources = 1000;

/// The edges of a directed bipartite graph all lead to its second side, whose nodes look back.
bool leads_back(const Graph& graph, Node node) {
  return graph.directed && !graph.sides.empty() && graph.sides[node] == 1;
}

/// In order, and without repeats.
std::vector<Edge> by_source(const Graph& graph, const std::vector<Edge>& edges) {
  std::vector<Edge> arcs;
  for (const Edge edge : edges) {
    arcs.push_back(edge);
    if (!graph.directed) arcs.push_back({edge.target, edge.source});
  }
  std::erase_if(arcs, [&](Edge arc) {
    return arc.source == no_node || (!graph.sides.empty() && graph.sides[arc.source] == 1);
  });
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  return arcs;
}

std::vector<Node> sample_sources(const std::vector<Edge>& arcs) {
  std::vector<Node> sources;
  for (const Edge arc : arcs) {
    if (sources.empty() || sources.back() != arc.source) sources.push_back(arc.source);
  }
  RandomSequence({0, Purpose::sample}).shuffle(view_of(sources));
  sources.resize(std::min(most_sampled_sources, sources.size()));
  return sources;
}

std::vector<ScoredRow> by_popularity(const Graph& graph) {
  std::vector<ScoredRow> nodes(graph.nodes);
  for (Node node = 0; node < graph.nodes; ++node) nodes[node].row = node;
  graph.for_each_arc(
      [&](Node /*source*/, Node target, float /*weight*/) { ++nodes[target].score; });
  if (!graph.sides.empty())
    std::erase_if(nodes, [&](ScoredRow node) { return graph.sides[node.row] == 0; });
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace

bool is_candidate(const Graph& graph, Edge pair) {
  return pair.source != pair.target &&
         (graph.sides.empty() || graph.sides[pair.source] != graph.sides[pair.target]) &&
         !graph.has_edge(pair) &&
         !(leads_back(graph, pair.source) && graph.has_edge({pair.target, pair.source}));
}

std::vector<std::vector<ScoredRow>> recommend_links(const Graph& graph,
                                                    Matrix<const float> embeddings,
                                                    View<const Node> sources, Index top) {
  // With a query of the source's halves exchanged, the product with a row is R[u] · L[v] + L[u] ·
  // R[v].
  const Index half = embeddings.columns / 2;
  std::vector<float> values(sources.size * embeddings.columns);
  const Matrix<float> queries = as_matrix(view_of(values), sources.size, embeddings.columns);
  for (Index i = 0; i < sources.size; ++i) {
    const float backward = !graph.directed ? 0.5F : leads_back(graph, sources[i]) ? 1 : 0;
    for (Index column = 0; column < half; ++column) {
      queries(i, column) = backward * embeddings(sources[i], half + column);
      queries(i, half + column) = (1 - backward) * embeddings(sources[i], column);
    }
  }
  const auto admits = [&](Index query, Node target) {
    return is_candidate(graph, {sources[query], target});
  };
  return find_best_rows({queries, embeddings, {}, admits, top});
}

std::vector<ScoredRow> find_similar(const Graph& graph, Matrix<const float> embeddings, Node node,
                                    Index top) {
  std::vector<float> scales(embeddings.rows);
  parallel_each(embeddings.rows, rows_per_task(embeddings.columns), [&](Index i) {
    const float* row = embeddings.row(i);
    const double squares = std::inner_product(row, row + embeddings.columns, row, 0.0);
    scales[i] = squares > 0 ? static_cast<float>(1 / std::sqrt(squares)) : 0;
  });
  const auto admits = [&](Index /*query*/, Node other) {
    return other != node && (graph.sides.empty() || graph.sides[other] == graph.sides[node]);
  };
  std::vector<ScoredRow> rows =
      find_best_rows({embeddings.with_rows({node, 1}), embeddings, view_of(scales), admits, top})
          .front();
  for (ScoredRow& row : rows) row.score *= scales[node];
  return rows;
}

Recall measure_recall(const Graph& graph, Matrix<const float> embeddings,
                      const std::vector<Edge>& test_edges, Index top) {
  const std::vector<Edge> arcs = by_source(graph, test_edges);
  const std::vector<Node> sources = sample_sources(arcs);
  const auto recommended = recommend_links(graph, embeddings, view_of(sources), top);
  const std::vector<ScoredRow> popular = by_popularity(graph);

  Recall recall;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Node source = sources[i];
    const auto own = std::equal_range(arcs.begin(), arcs.end(), Edge{source, 0},
                                      [](Edge a, Edge b) { return a.source < b.source; });
    const auto credit = [&](ScoredRow target) {
      const bool hit = std::binary_search(own.first, own.second, Edge{source, target.row});
      return hit ? 1 / static_cast<double>((own.second - own.first) * std::ssize(sources)) : 0;
    };
    for (const ScoredRow target : recommended[i]) recall.model += credit(target);
    Index taken = 0;
    for (auto target = popular.begin(); target != popular.end() && taken < top; ++target) {
      if (!is_candidate(graph, {source, target->row})) continue;
      recall.popularity += credit(*target);
      ++taken;
    }
  }
  return recall;
}

}  // namespace edgestep
