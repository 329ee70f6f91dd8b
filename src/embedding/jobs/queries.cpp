#include "embedding/jobs/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/edges/node_references.h"
#include "embedding/input_keys.h"
#include "embedding/ranking/pair_scores.h"
#include "run/machine.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

/// The CPU is taken without a word, since it is the default.
std::unique_ptr<Backend> open_for_query(const Context& context, const std::string& name,
                                        const Work& work) {
  const std::optional<DeviceRequest> request = DeviceRequest::parse(lower_case(name));
  if (!request)
    throw InputError(
        fmt::format("--device must be auto, cpu, cuda or cuda:N, not {}", quote(name)));
  if (request->kind == DeviceRequest::Kind::cpu) return make_cpu_backend();
  std::unique_ptr<Backend> backend = open_device(context, *request, work);
  require_agreement(*backend, {Operations::rankings});
  return backend;
}

/// A ranking by products needs no other edges than those that it must leave out.
std::vector<Edge> read_edges_of(const EmbeddingsReader& reader, Index nodes,
                                const std::vector<Node>& sources) {
  std::vector<bool> is_source(nodes);
  for (const Node source : sources) is_source[source] = true;
  std::vector<Edge> edges;
  reader.for_each_edge_block([&](View<const Edge> block) {
    std::copy_if(block.begin(), block.end(), std::back_inserter(edges),
                 [&](Edge edge) { return is_source[edge.source] || is_source[edge.target]; });
  });
  return edges;
}

}  // namespace

void EmbeddingQueries::rank_once(const Context& context, const std::filesystem::path& file,
                                 bool is_similar, const Ids& nodes, const Query& query,
                                 const LinkVisitor& visit) {
  std::optional<Activity> reading(std::in_place, context, "reading the embeddings");
  const EmbeddingsReader reader(file);
  const bool has_filter = !query.among.empty() || !query.exclude.empty() || !query.settings.empty();
  EmbeddingQueries queries(file, reader.read_nodes(has_filter || (nodes && nodes->size() > 8)),
                           [&](NodeTable table, RowRange rows, float* values) {
                             reader.read_rows(table, rows, values);
                           });
  Graph& graph = queries.stored_.named.graph;
  const RankBy by = queries.ranking_for(is_similar);
  const std::vector<Node> sources = queries.find_sources(context, nodes, query);
  // Few results take one pass over the table, which can then stay in the file. A blend reads the
  // rows of its shortlists one by one, which pays only for fewer still.
  const bool blends = by == RankBy::blend;
  const Index top = std::min(query.top, graph.nodes);
  const Index few_sources = blends ? 1024 / Shortlister::length_for(graph, top) : 4096 / query.top;
  if (std::ssize(sources) > few_sources || (blends && queries.stored_.has_older_blend))
    reader.read_tables(queries.stored_.embeddings, blends);
  if (blends) {
    reader.read_edges(graph);
    upgrade_blend(context, file, queries.stored_);
  }
  if (by == RankBy::product) graph.edges = read_edges_of(reader, graph.nodes, sources);
  reading.reset();
  queries.rank_sources(context, by, sources, query, visit);
}

void EmbeddingQueries::rank(const Context& context, bool is_similar, const Ids& nodes,
                            const Query& query, const LinkVisitor& visit) const {
  rank_sources(context, ranking_for(is_similar), find_sources(context, nodes, query), query, visit);
}

RankBy EmbeddingQueries::ranking_for(bool is_similar) const {
  return is_similar ? RankBy::cosine : link_ranking(stored_.embeddings);
}

Node EmbeddingQueries::find(const std::string& id, Side side) const {
  const Node source = side != Side::target ? stored_.named.ids.find(id, 0) : no_node;
  const Node target = side != Side::source ? stored_.named.ids.find(id, 1) : no_node;
  if (source != no_node && target != no_node) {
    throw InputError(fmt::format(
        "both sides of the graph have a node {}; set --side to source or target", quote(id)));
  }
  return std::max(source, target);
}

std::vector<Node> EmbeddingQueries::find_sources(const Context& context, const Ids& nodes,
                                                 const Query& query) const {
  if (query.top < 1) throw InputError(fmt::format("--top must be at least 1, not {}", query.top));
  const Graph& graph = stored_.named.graph;
  if (!nodes && !graph.sides.empty()) return graph.side(query.side == Side::target ? 1 : 0);
  std::vector<Node> sources(nodes ? 0 : graph.nodes);
  std::iota(sources.begin(), sources.end(), 0);
  if (!nodes) return sources;

  if (query.side != Side::either && graph.sides.empty())
    throw InputError(fmt::format("{} has no sides; remove --side", file_));
  std::vector<std::string> unknown;
  for (const std::string& id : *nodes) {
    if (const Node node = find(id, query.side); node != no_node) {
      sources.push_back(node);
    } else if (query.skip_unknown) {
      unknown.push_back(id);
    } else {
      throw InputError(
          fmt::format("{} has no node {}; ids are text, such as {}. --skip-unknown passes over it",
                      file_, quote(id), quote(stored_.named.ids[0])));
    }
  }
  if (!unknown.empty())
    context.warn("skipping {}: {}", count_of(std::ssize(unknown), "unknown id"),
                 quote_all(unknown));
  return sources;
}

RankFilter EmbeddingQueries::read_filter(const Context& context, RankBy by,
                                         const Query& query) const {
  std::vector<Value> assignments = parse_settings({query.settings});
  if (!query.among.empty()) assignments.push_back(path_argument("among.file", query.among));
  if (!query.exclude.empty()) assignments.push_back(path_argument("exclude.file", query.exclude));
  const FilterConfig config = read_filter_config(assignments);
  RankFilter filter;
  if (!config.among.file.empty())
    filter.among = read_node_list(context, config.among, "among", stored_.named.ids);
  if (config.exclude.table.file.empty()) return filter;

  // A pair of a bipartite graph is written as its edges are, unless both nodes are of one side.
  const Graph& graph = stored_.named.graph;
  for (const Edge pair : read_pairs(context, config.exclude, "exclude", stored_.named,
                                    {.may_be_empty = true, .within_sides = by == RankBy::cosine})) {
    if (std::min(pair.source, pair.target) == no_node) continue;
    filter.excluded.push_back(pair);
    if (!graph.has_two_ways()) filter.excluded.push_back({pair.target, pair.source});
  }
  return filter;
}

void EmbeddingQueries::rank_sources(const Context& context, RankBy by,
                                    const std::vector<Node>& sources, const Query& query,
                                    const LinkVisitor& visit) const {
  const Graph& graph = stored_.named.graph;
  const NodeIds& ids = stored_.named.ids;
  const Index dimension = stored_.embeddings.dimension;
  const Activity activity(context, "ranking");
  RankingTask task{by, std::ssize(sources), std::min(query.top, graph.nodes)};
  RankFilter filter = read_filter(context, by, query);

  context.execute([&] {
    constexpr double products_per_second = 4e10;
    const Work work{static_cast<double>(task.sources * graph.nodes) *
                        static_cast<double>(dimension) / products_per_second,
                    [&](Backend& device) {
                      return device.footprint(Ranker(device, graph, dimension, task).plan());
                    }};
    const std::unique_ptr<Backend> backend = open_for_query(context, query.device, work);
    // Small blocks would leave most of a GPU idle, so it gets the table as one.
    if (stored_.embeddings.values.empty() && backend->is_host()) task.block_rows = 1 << 13;
    Ranker ranker(*backend, graph, dimension, task);
    if (!backend->is_host()) require_memory(ranker.plan(), {}, *backend, "set --device to cpu");
    ranker.start(model_, std::move(filter));
    // Results come in batches, so that they need not fit in memory together.
    for (Index first = 0; first < task.sources; first += ranker.batch()) {
      const View<const Node> some =
          view_of(sources).part(first, std::min(ranker.batch(), task.sources - first));
      heartbeat(first, task.sources);
      const BestRows rankings = ranker.rank(some);
      for (Index i = 0; i < some.size; ++i) {
        for (Index rank = 0; const ScoredRow target : rankings[i])
          visit({ids[some[i]], ids[target.row], ++rank, target.score});
      }
    }
  });
}

void EmbeddingQueries::score(const Context& context, const std::filesystem::path& pairs,
                             const std::vector<std::string>& settings,
                             const LinkVisitor& visit) const {
  std::vector<Value> assignments = parse_settings({settings});
  assignments.push_back(path_argument("pairs.file", pairs));
  const Activity activity(context, "scoring");
  // All are read first, so that a bad line stops the output before it starts.
  NodeIds texts;
  std::vector<Edge> named_by;
  const std::vector<Edge> nodes =
      read_pairs(context, read_pairs_config(assignments), "pairs", stored_.named,
                 {[&](std::string_view from, std::string_view to) {
                   named_by.push_back({texts.add(from), texts.add(to)});
                 }});
  std::vector<double> scores;
  context.execute([&] { scores = score_pairs(*make_cpu_backend(), model_, nodes); });
  for (std::size_t i = 0; i < nodes.size(); ++i)
    visit({texts[named_by[i].source], texts[named_by[i].target], 0, scores[i]});
}

}  // namespace edgestep
