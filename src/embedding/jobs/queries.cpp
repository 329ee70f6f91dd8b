#include "embedding/jobs/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "data/edges/node_references.h"
#include "embedding/input_keys.h"
#include "embedding/neighbours/approximate_ranking.h"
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

/// Up to so many ids are found sooner by a scan than a hash table of all the ids is built.
constexpr std::size_t few_ids = 8;
/// Up to so many results, the table can stay in the file.
constexpr Index few_results = 4096;

/// The pairs of `score`, as nodes and as their file spells them.
struct ScoredPairs {
  std::vector<Edge> nodes;
  NodeIds texts;
  std::vector<Edge> spellings;

  /// All are read first, so that a bad line stops the output before it starts. `on_many` is called
  /// once there are more than a few.
  ScoredPairs(const Context& context, const NamedGraph& named, const std::filesystem::path& file,
              const std::vector<std::string>& settings, const std::function<void()>& on_many) {
    std::vector<Value> assignments = parse_settings({settings});
    assignments.push_back(path_argument("pairs.file", file));
    nodes = read_pairs(context, read_pairs_config(assignments), "pairs", named,
                       {[&](std::string_view from, std::string_view to) {
                         spellings.push_back({texts.add(from), texts.add(to)});
                         if (spellings.size() == few_ids) on_many();
                       }});
  }

  void score(const Context& context, const LinkModel& model, const LinkVisitor& visit) const {
    std::vector<double> scores;
    context.execute([&] { scores = score_pairs(*make_cpu_backend(), model, nodes); });
    for (std::size_t i = 0; i < nodes.size(); ++i)
      visit({texts[spellings[i].source], texts[spellings[i].target], 0, scores[i]});
  }
};

}  // namespace

EmbeddingQueries::EmbeddingQueries(const std::filesystem::path& file,
                                   const EmbeddingsReader& reader)
    : EmbeddingQueries(file, reader.read_nodes(false),
                       [&reader](NodeTable table, RowRange rows, float* values) {
                         reader.read_rows(table, rows, values);
                       }) {}

void EmbeddingQueries::read_for(const Context& context, const EmbeddingsReader& reader, RankBy by,
                                bool is_small) {
  const bool blends = by == RankBy::blend;
  if (!is_small || (blends && stored_.has_older_blend))
    reader.read_tables(stored_.embeddings, blends);
  if (!blends) return;
  reader.read_edges(stored_.named.graph);
  upgrade_blend(context, name_, stored_);
}

void EmbeddingQueries::rank_once(const Context& context, const std::filesystem::path& file,
                                 bool is_similar, const AskedIds& nodes, const Query& query,
                                 const LinkVisitor& visit) {
  std::optional<Activity> activity(std::in_place, context, "reading the embeddings");
  const EmbeddingsReader reader(file);
  EmbeddingQueries queries(file, reader);
  activity.emplace(context, "ranking");
  NamedGraph& named = queries.stored_.named;
  if (names_files(query) || (nodes && nodes->size() > few_ids)) named.ids.index_all();
  const RankBy by = queries.ranking_for(is_similar);
  Question question = read_question(context, file, queries.stored_, by, nodes, query);
  // A blend reads the rows of its shortlists one by one, which pays only for fewer results still.
  const Index few_askers =
      by == RankBy::blend ? few_results / 4 / Shortlister::length_for(named.graph, question.top)
                          : few_results / question.top;
  queries.read_for(context, reader, by, std::ssize(question.askers) <= few_askers);
  if (by == RankBy::product && (question.history || query.explain)) {
    reader.read_edges(named.graph);
  } else if (by == RankBy::product) {
    named.graph.edges = read_edges_of(reader, named.graph.nodes, question.askers);
  }
  context.execute([&] { queries.answer_afresh(context, question, query.device, visit); });
}

void EmbeddingQueries::rank(const Context& context, bool is_similar, const AskedIds& nodes,
                            const Query& query, const LinkVisitor& visit) const {
  const Activity activity(context, "ranking");
  Question question = read_question(context, name_, stored_, ranking_for(is_similar), nodes, query);
  if (query.device != "cpu" || std::ssize(question.askers) > RankerPool::most_sources)
    return context.execute([&] { answer_afresh(context, question, query.device, visit); });
  // So few sources are searched exactly in any case.
  pool_.lend(question.by, question.top, context.threads(), [&](Ranker& ranker) {
    ranker.limit_to(std::move(question.among));
    answer(ranker, question, visit);
  });
}

RankBy EmbeddingQueries::ranking_for(bool is_similar) const {
  return is_similar ? RankBy::cosine : link_ranking(stored_.embeddings);
}

const FoldIn& EmbeddingQueries::fold_in(std::uint8_t side) const {
  const std::scoped_lock lock(fitting_);
  std::optional<FoldIn>& own = fold_ins_.at(side);
  return own ? *own : own.emplace(model_, side);
}

Sources EmbeddingQueries::describe(const Question& question, View<const Node> askers) const {
  Sources sources;
  if (const std::optional<History>& history = question.history) {
    // An id says nothing of its source, except that a node is not recommended to itself.
    const bool has_sides = !stored_.named.graph.sides.empty();
    std::vector<Node> nodes;
    for (const Node asker : askers)
      nodes.push_back(has_sides ? no_node : stored_.named.ids.find(history->ids[asker]));
    sources = fold_in(history->side).describe(std::move(nodes), history->edges.select(askers));
  } else {
    if (question.explains) model_.structure();  // The sources then come with their edges' weights.
    sources = describe_nodes(model_, question.by, askers);
  }
  if (!question.excluded.empty()) sources.rule_out(askers, question.excluded);
  return sources;
}

void EmbeddingQueries::answer_afresh(const Context& context, Question& question,
                                     const std::string& device, const LinkVisitor& visit) const {
  const Graph& graph = stored_.named.graph;
  const Index dimension = stored_.embeddings.dimension;
  RankingTask task{question.by, std::ssize(question.askers), question.top};
  constexpr double products_per_second = 4e10;
  const Work work{
      static_cast<double>(task.sources * graph.nodes) * static_cast<double>(dimension) /
          products_per_second,
      [&](Backend& own) { return own.footprint(Ranker(own, graph, dimension, task).plan()); }};
  const std::unique_ptr<Backend> backend = open_for_query(context, device, work);
  if (ranks_approximately(question.search, task, model_)) {
    const Sources sources = describe(question, view_of(question.askers));
    return report(question, view_of(question.askers), sources,
                  rank_approximately(context, *backend, model_, task, sources, question.among),
                  nullptr, visit);
  }
  // Small blocks would leave most of a GPU idle, so it gets the table as one.
  if (!model_.holds_tables() && backend->is_host()) task.block_rows = 1 << 13;
  Ranker ranker(*backend, graph, dimension, task);
  if (!backend->is_host()) require_memory(ranker.plan(), {}, *backend, "set --device to cpu");
  ranker.start(model_, std::move(question.among));
  answer(ranker, question, visit);
}

void EmbeddingQueries::answer(Ranker& ranker, const Question& question,
                              const LinkVisitor& visit) const {
  // Results come in batches, so that they need not fit in memory together.
  const Index count = std::ssize(question.askers);
  for (Index first = 0; first < count; first += ranker.batch()) {
    heartbeat(first, count);
    const View<const Node> askers =
        view_of(question.askers).part(first, std::min(ranker.batch(), count - first));
    const Sources sources = describe(question, askers);
    report(question, askers, sources, ranker.rank(sources), ranker.meter(), visit);
  }
}

void EmbeddingQueries::report(const Question& question, View<const Node> askers,
                              const Sources& sources, BestRows best, SignalMeter* meter,
                              const LinkVisitor& visit) const {
  for (std::vector<ScoredRow>& own : best) own.resize(std::min(question.top, std::ssize(own)));
  const FoldInOf fold_in_of = [&](std::uint8_t side) -> const FoldIn& { return fold_in(side); };
  const Reasons reasons =
      question.explains ? explain(model_, fold_in_of, sources, best, meter) : Reasons();
  const NodeIds& ids = stored_.named.ids;
  const NodeIds& asker_ids = question.history ? question.history->ids : ids;
  for (Index i = 0; i < askers.size; ++i) {
    for (Index rank = 0; rank < std::ssize(best[i]); ++rank) {
      const Node reason = question.explains ? reasons[i][rank] : no_node;
      visit({asker_ids[askers[i]], ids[best[i][rank].row], rank + 1, best[i][rank].score,
             reason == no_node ? "" : ids[reason]});
    }
  }
}

void EmbeddingQueries::score(const Context& context, const std::filesystem::path& pairs,
                             const std::vector<std::string>& settings,
                             const LinkVisitor& visit) const {
  const Activity activity(context, "scoring");
  ScoredPairs(context, stored_.named, pairs, settings, [] {}).score(context, model_, visit);
}

void EmbeddingQueries::score_once(const Context& context, const std::filesystem::path& file,
                                  const std::filesystem::path& pairs,
                                  const std::vector<std::string>& settings,
                                  const LinkVisitor& visit) {
  const Activity activity(context, "scoring");
  const EmbeddingsReader reader(file);
  EmbeddingQueries queries(file, reader);
  NamedGraph& named = queries.stored_.named;
  const ScoredPairs scored(context, named, pairs, settings, [&] { named.ids.index_all(); });
  queries.read_for(context, reader, queries.ranking_for(false),
                   std::ssize(scored.nodes) <= few_results);
  scored.score(context, queries.model_, visit);
}

}  // namespace edgestep
