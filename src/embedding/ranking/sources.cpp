#include "embedding/ranking/sources.h"

#include <algorithm>

#include "base/parallel.h"

namespace edgestep {
namespace {

NodeLists empty_lists(Index count) { return {std::vector<Index>(count + 1)}; }

/// One pass over the edges costs little beside a batch's products, and needs no lists by node.
NodeLists scan_for_targets(const Graph& graph, View<const Node> sources) {
  std::vector<bool> is_source(graph.nodes);
  for (const Node source : sources) is_source[source] = true;
  std::vector<Edge> arcs;
  const bool both_ways = !graph.has_two_ways();
  for (const Edge edge : graph.edges) {
    if (is_source[edge.source]) arcs.push_back(edge);
    if (both_ways && is_source[edge.target]) arcs.push_back({edge.target, edge.source});
  }
  sort_edges(arcs);
  NodeLists targets;
  for (const Node source : sources) {
    for (const Edge arc : std::ranges::equal_range(arcs, source, {}, &Edge::source))
      targets.add(arc.target, 1);
    targets.end_list();
  }
  return targets;
}

}  // namespace

void Sources::rule_out(View<const Node> keys, const std::vector<Edge>& excluded) {
  ruled_out = {};
  std::vector<Node>& all = ruled_out.nodes;
  for (Index i = 0; i < size(); ++i) {
    all.insert(all.end(), out.nodes_of(i).begin(), out.nodes_of(i).end());
    if (nodes[i] != no_node) all.push_back(nodes[i]);
    if (!excluded.empty()) {
      for (const Edge pair : std::ranges::equal_range(excluded, keys[i], {}, &Edge::source))
        all.push_back(pair.target);
    }
    const auto own = all.begin() + ruled_out.offsets.back();
    std::sort(own, all.end());
    all.erase(std::unique(own, all.end()), all.end());
    ruled_out.end_list();
  }
  ruled_out.values.resize(all.size());
}

Sources describe_nodes(const LinkModel& model, RankBy by, View<const Node> nodes) {
  Sources sources{
      {nodes.begin(), nodes.end()}, {}, empty_lists(nodes.size), empty_lists(nodes.size)};
  for (const Node node : nodes) sources.sides.push_back(model.side_of(node));
  if (by == RankBy::product && !model.has_structure()) {
    sources.out = scan_for_targets(model.graph(), nodes);
  } else if (by != RankBy::cosine) {
    sources.out = model.structure().out().lists.select(nodes);
    if (model.graph().has_two_ways()) sources.in = model.structure().in().lists.select(nodes);
  }
  const Index dimension = model.embeddings().dimension;
  const NodeRows rows(model, NodeTable::embeddings, sources.nodes);
  sources.queries.resize(nodes.size * dimension);
  parallel_each(nodes.size, 64, [&](Index i) {
    model.write_query(nodes[i], rows[nodes[i]], model.goes_by_cosine(by),
                      &sources.queries[i * dimension]);
  });
  sources.rule_out();
  return sources;
}

}  // namespace edgestep
