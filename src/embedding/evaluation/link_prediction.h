#pragma once

#include "data/graph/graph.h"
#include "embedding/embeddings.h"
#include "embedding/evaluation/recommendation.h"
#include "run/report/ranking.h"

namespace edgestep {

/// A pair may hold no_node, for an id that the graph lacks. Every method scores it 0.
struct LinkTest {
  std::vector<Edge> edges;
  std::vector<Edge> non_edges;
};

struct LinkMetrics {
  Ranking model;
  Ranking adamic_adar;
  Ranking degree_product;
  Recall recall;
  Index recall_at = 0;  ///< 0 if recall was not measured
};

/// left[u] · right[v]; in an undirected graph, the mean of both directions.
double link_score(Matrix<const float> embeddings, bool directed, Edge pair);

Ranking rank_links(const Embeddings& embeddings, bool directed, const LinkTest& test);

/// `graph` is what the embeddings were trained on; the baselines see nothing else.
LinkMetrics evaluate_links(const Graph& graph, const Embeddings& embeddings, const LinkTest& test,
                           Index recall_at = 0);

}  // namespace edgestep
