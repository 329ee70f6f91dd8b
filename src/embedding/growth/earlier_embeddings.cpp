#include "embedding/growth/earlier_embeddings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "embedding/attributes/attribute_map.h"
#include "embedding/files/embeddings_upgrades.h"
#include "embedding/growth/alignment.h"
#include "embedding/growth/placement.h"
#include "runtime/context.h"

namespace edgestep {

EarlierEmbeddings::EarlierEmbeddings(const Context& context, const EmbeddingConfig& config,
                                     const NamedGraph& named, EvaluationData& evaluation)
    : rows(named.graph.nodes) {
  StoredEmbeddings stored = open_embeddings(context, config.warm_start);
  const std::string file = config.warm_start;
  const Graph& graph = stored.named.graph;
  if (stored.embeddings.dimension != config.dimension) {
    throw InputError(fmt::format("{} has the dimension {}; set model.dimension to that", file,
                                 stored.embeddings.dimension));
  }
  if (stored.embeddings.scoring != config.embedder->traits().scoring) {
    throw InputError(fmt::format(
        "{} has {} embeddings, which the {} method cannot go on from; remove model.warm_start",
        file, stored.embeddings.scoring == Scoring::cosine ? "spectral" : "trained",
        config.method.value()));
  }
  // A new blend would be fitted on edges that the earlier embeddings have seen.
  if (config.purpose->has_blend() &&
      stored.embeddings.blend.size() != signal_names(named.graph).size()) {
    throw InputError(fmt::format(
        "a warm start keeps the earlier blend, but {} has none for this kind of graph; remove "
        "model.warm_start",
        file));
  }
  if (graph.sides.empty() == config.data.bipartite) {
    throw InputError(fmt::format("{} was trained with another data.bipartite; set that to {}", file,
                                 !graph.sides.empty()));
  }
  for (Node node = 0; node < named.graph.nodes; ++node)
    rows[node] = stored.named.ids.find(named.ids[node], named.ids.sides()[node]);
  const Index fresh = std::count(rows.begin(), rows.end(), no_node);
  const Index matched = named.graph.nodes - fresh;
  if (matched == 0)
    throw InputError(fmt::format("{} has none of the graph's ids; check model.warm_start", file));
  context.note("starting from {}: {} matched, {} new, {} gone", file, count_of(matched, "node"),
               fresh, graph.nodes - matched);
  embeddings = std::move(stored.embeddings);
  embeddings.factors = std::vector<float>();  // A run finds its own.

  std::vector<Node> node_of(graph.nodes, no_node);
  for (Node node = 0; node < named.graph.nodes; ++node) {
    if (rows[node] != no_node) node_of[rows[node]] = node;
  }
  // If either graph is undirected, an edge that was seen one way was seen both ways.
  std::vector<Edge> seen;
  for (const std::vector<Edge>& edges :
       {std::cref(graph.edges), std::cref(embeddings.earlier_edges)}) {
    for (const Edge old : edges) {
      const Edge edge{node_of[old.source], node_of[old.target]};
      if (std::min(edge.source, edge.target) == no_node) continue;
      seen.push_back(edge);
      if (!graph.directed && named.graph.directed) seen.push_back({edge.target, edge.source});
    }
  }
  sort_edges(seen);
  const auto was_seen = [&](Edge pair) {
    return std::binary_search(seen.begin(), seen.end(), pair) ||
           (!named.graph.directed &&
            std::binary_search(seen.begin(), seen.end(), Edge{pair.target, pair.source}));
  };
  leave_out_leaks(context, config.evaluate, evaluation,
                  {was_seen, fmt::format("the edges that {} was trained on", file),
                   "test on newer edges, or remove model.warm_start or evaluate.links"});
  const Index kept = std::ranges::count_if(named.graph.edges, was_seen);
  const Index now = std::ssize(named.graph.edges);
  changed_edges =
      static_cast<double>(std::max(now, std::ssize(graph.edges)) - kept) / static_cast<double>(now);
  embeddings.earlier_edges.clear();
  std::ranges::copy_if(seen, std::back_inserter(embeddings.earlier_edges),
                       [&](Edge edge) { return !named.graph.has_edge(edge); });
}

Embeddings EarlierEmbeddings::start_for(const Graph& graph, std::uint64_t seed) const {
  constexpr float noise = 0.01F;
  Embeddings start{embeddings.dimension, std::vector<float>(graph.nodes * embeddings.dimension)};
  const Matrix<float> table = as_matrix(view_of(start.values), graph.nodes, start.dimension);
  std::vector<bool> is_placed(graph.nodes);
  RandomSequence random({seed, RandomUse::warm_start});
  for (Node node = 0; node < graph.nodes; ++node) {
    is_placed[node] = rows[node] != no_node;
    if (is_placed[node]) {
      std::copy_n(embeddings.matrix().row(rows[node]), table.columns, table.row(node));
    } else {
      std::generate_n(table.row(node), table.columns,
                      [&] { return noise * static_cast<float>(2 * random.unit() - 1); });
    }
  }
  place_by_edges(graph, table, is_placed);
  return start;
}

void EarlierEmbeddings::align(Embeddings& later) const {
  // Training goes on in the earlier coordinates, but the spectral method finds axes of its own.
  if (later.scoring != Scoring::cosine) return;
  const Matrix<float> table = as_matrix(view_of(later.values), std::ssize(rows), later.dimension);
  Matrix<float> weights;
  if (later.attribute_map) {
    const auto map = std::make_shared<AttributeMap>(*later.attribute_map);
    weights =
        as_matrix(view_of(map->embeddings.weights), attribute_columns(map->codings), table.columns);
    later.attribute_map = map;
  }
  rotate_onto(embeddings.matrix(), view_of(rows), table, weights);
  // Vectors that gain or lose their attributes are meant to move.
  if ((later.attribute_map == nullptr) != (embeddings.attribute_map == nullptr)) return;
  // Its products also shift vectors where nothing has changed, and more so in a large graph. After
  // a small change the median node shows that shift, so every node is spared as much. After a large
  // one the earlier vectors know too little, and holding on to them cost a probe up to 2 points.
  constexpr double small_change = 0.03;
  constexpr double large_change = 0.15;
  constexpr float longest_reach = 0.45F;
  const double trust =
      std::clamp((large_change - changed_edges) / (large_change - small_change), 0.0, 1.0);
  const float gap = std::min(longest_reach, median_gap(embeddings.matrix(), view_of(rows), table));
  pull_towards(embeddings.matrix(), view_of(rows), static_cast<float>(trust) * gap, table);
}

}  // namespace edgestep
