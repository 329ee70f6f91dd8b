#pragma once

#include <mutex>

#include "embedding/embeddings.h"
#include "embedding/ranking/routes.h"

namespace edgestep {

/// A pair's signals are its product, the log of its target's degree, and then one for each route.
inline constexpr Index product_signal = 0;
inline constexpr Index degree_signal = 1;
inline constexpr Index first_route_signal = 2;

std::vector<std::string> signal_names(const Graph& graph);

/// All that scores pairs of nodes, on the host. The graph and the embeddings must outlive it.
class LinkModel {
 public:
  LinkModel(const Graph& graph, const Embeddings& embeddings)
      : graph_(graph), embeddings_(embeddings) {}

  const Graph& graph() const { return graph_; }
  const Embeddings& embeddings() const { return embeddings_; }

  /// left[u] · right[v], and in an undirected graph the mean of both directions. For spectral
  /// embeddings it is their cosine.
  double product(Edge pair) const;
  /// 1 / the length of the node's embedding, or 0 if that is 0.
  float inverse_length(Node node) const;
  /// The edges of a directed bipartite graph all lead to its second side, whose nodes look back.
  bool leads_back(Node node) const {
    return graph_.directed && !graph_.sides.empty() && graph_.sides[node] == 1;
  }

  struct Structure {
    std::vector<float> log_degrees;
    std::vector<RouteArcs> arcs;
  };
  /// What a blend needs of the graph. The first call builds it.
  const Structure& structure() const;

 private:
  const Graph& graph_;
  const Embeddings& embeddings_;
  mutable std::once_flag is_built_;
  mutable Structure structure_;
};

}  // namespace edgestep
