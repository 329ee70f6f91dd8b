#include "embedding/jobs/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "embedding/embedding_config.h"
#include "embedding/evaluation/link_prediction.h"
#include "run/config/settings.h"

namespace edgestep {

Node EmbeddingQueries::find(const std::string& id, Side side) const {
  const Graph& graph = stored_.named.graph;
  if (side != Side::either && graph.sides.empty())
    throw InputError(fmt::format("{} has no sides; remove --side", file_));
  const Node source = side != Side::target ? stored_.named.ids.find(id, 0) : no_node;
  const Node target = side != Side::source ? stored_.named.ids.find(id, 1) : no_node;
  if (source != no_node && target != no_node) {
    throw InputError(fmt::format(
        "both sides of the graph have a node {}; set --side to source or target", quote(id)));
  }
  if (source != no_node || target != no_node) return std::max(source, target);
  throw InputError(fmt::format("{} has no node {}; ids are text, such as {}", file_, quote(id),
                               quote(stored_.named.ids[0])));
}

Index EmbeddingQueries::top_of(const Query& query) const {
  if (query.top < 1) throw InputError(fmt::format("--top must be at least 1, not {}", query.top));
  return std::min(query.top, stored_.named.graph.nodes);
}

void EmbeddingQueries::visit_ranking(Node source, const std::vector<ScoredRow>& targets,
                                     const LinkVisitor& visit) const {
  const NodeIds& ids = stored_.named.ids;
  Index rank = 0;
  for (const ScoredRow target : targets)
    visit({ids[source], ids[target.row], ++rank, target.score});
}

void EmbeddingQueries::recommend_for(const Context& context, const std::vector<Node>& sources,
                                     const Query& query, const LinkVisitor& visit) const {
  const Graph& graph = stored_.named.graph;
  const Index top = top_of(query);
  // Answers come in batches, so that they need not fit in memory together.
  const Index batch = std::clamp<Index>((Index{1} << 22) / top, 1, 4096);
  for (Index first = 0; first < std::ssize(sources); first += batch) {
    const View<const Node> some =
        view_of(sources).part(first, std::min(batch, std::ssize(sources) - first));
    std::vector<std::vector<ScoredRow>> best;
    context.execute([&] { best = recommend_links(graph, stored_.embeddings.matrix(), some, top); });
    for (Index i = 0; i < some.size; ++i) visit_ranking(some[i], best[i], visit);
  }
}

void EmbeddingQueries::similar(const Context& context, const std::string& node, const Query& query,
                               const LinkVisitor& visit) const {
  const Node source = find(node, query.side);
  std::vector<ScoredRow> best;
  context.execute([&] {
    best = find_similar(stored_.named.graph, stored_.embeddings.matrix(), source, top_of(query));
  });
  visit_ranking(source, best, visit);
}

void EmbeddingQueries::recommend(const Context& context, const std::vector<std::string>& nodes,
                                 const Query& query, const LinkVisitor& visit) const {
  std::vector<Node> sources(nodes.size());
  std::transform(nodes.begin(), nodes.end(), sources.begin(),
                 [&](const std::string& id) { return find(id, query.side); });
  recommend_for(context, sources, query, visit);
}

void EmbeddingQueries::recommend_all(const Context& context, const Query& query,
                                     const LinkVisitor& visit) const {
  const Graph& graph = stored_.named.graph;
  std::vector<Node> sources(graph.nodes);
  std::iota(sources.begin(), sources.end(), 0);
  recommend_for(context,
                graph.sides.empty() ? sources : graph.side(query.side == Side::target ? 1 : 0),
                query, visit);
}

void EmbeddingQueries::score(const Context& context, const std::filesystem::path& pairs,
                             const std::vector<std::string>& settings,
                             const LinkVisitor& visit) const {
  std::vector<Value> assignments = parse_settings({settings});
  assignments.push_back(path_argument("pairs.file", pairs));
  // All are read first, so that a bad line stops the answer before it starts.
  NodeIds texts;
  std::vector<Edge> named_by;
  const std::vector<Edge> nodes =
      read_pairs(context, read_pairs_config(assignments), "pairs", stored_.named,
                 [&](std::string_view from, std::string_view to) {
                   named_by.push_back({texts.add(from), texts.add(to)});
                 });
  std::vector<double> scores(nodes.size(), NAN);
  context.execute([&] {
    parallel_each(std::ssize(nodes), 1024, [&](Index i) {
      if (nodes[i].source == no_node || nodes[i].target == no_node) return;
      scores[i] = link_score(stored_.embeddings.matrix(), stored_.named.graph.directed, nodes[i]);
    });
  });
  for (std::size_t i = 0; i < nodes.size(); ++i)
    visit({texts[named_by[i].source], texts[named_by[i].target], 0, scores[i]});
}

}  // namespace edgestep
