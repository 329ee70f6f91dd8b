#pragma once

#include "data/graph/graph.h"
#include "embedding/evaluation/best_rows.h"

namespace edgestep {

/// Whether the pair could be a new edge: it is none yet, no loop, and crosses any sides.
bool is_candidate(const Graph& graph, Edge pair);

/// Each source's candidates with the highest link scores.
std::vector<std::vector<ScoredRow>> recommend_links(const Graph& graph,
                                                    Matrix<const float> embeddings,
                                                    View<const Node> sources, Index top);

/// The other nodes of its side, by the cosine of their embeddings with its own.
std::vector<ScoredRow> find_similar(const Graph& graph, Matrix<const float> embeddings, Node node,
                                    Index top);

/// The share of a source's test edges that are among its first candidates, as a mean over sources.
struct Recall {
  double model = 0;
  double popularity = 0;  ///< with the candidates in the order of their in-degrees
};

/// Takes up to a thousand sources, at random. Both ends of an undirected edge are sources, unless
/// the graph has sides. An edge to an unknown node is a miss.
Recall measure_recall(const Graph& graph, Matrix<const float> embeddings,
                      const std::vector<Edge>& test_edges, Index top);

}  // namespace edgestep
