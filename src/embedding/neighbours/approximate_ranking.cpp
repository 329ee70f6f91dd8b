#include "embedding/neighbours/approximate_ranking.h"

#include <algorithm>
#include <utility>

#include "embedding/neighbours/approximate_search.h"
#include "run/machine.h"

namespace edgestep {

bool ranks_approximately(SearchMode mode, const RankingTask& task, const LinkModel& model) {
  if (mode == SearchMode::exact || task.by == RankBy::blend || task.sources == 0) return false;
  return mode == SearchMode::approximate ||
         ApproximateSearch::is_worth_it(task.sources, model.graph().nodes,
                                        model.embeddings().dimension);
}

BestRows rank_approximately(const Context& context, Backend& backend, const LinkModel& model,
                            const RankingTask& task, const Sources& sources, const Among& among) {
  const Graph& graph = model.graph();
  std::vector<float> buffer;
  const Matrix<const float> table = model.rows(NodeTable::embeddings, {0, graph.nodes}, buffer);
  const Matrix<const float> all_queries = sources.query_matrix();
  BestRows best(sources.size());
  for (std::uint8_t side = 0; side < 2; ++side) {
    NeighbourQuestion question{
        .nearness = model.goes_by_cosine(task.by) ? Nearness::cosine : Nearness::product,
        .table = table,
        .rows = rows_to_rank(graph, task.by, among, side, {0, graph.nodes})};
    std::vector<Index> places;
    std::vector<float> queries;
    for (Index i = 0; i < sources.size(); ++i) {
      if (sources.sides[i] != side) continue;
      for (const Node node : sources.ruled_out.nodes_of(i))
        question.ruled_out.push_back({static_cast<Node>(places.size()), node});
      places.push_back(i);
      queries.insert(queries.end(), all_queries.row(i), all_queries.row(i + 1));
    }
    if (places.empty() || question.rows.empty()) continue;
    question.queries = as_matrix(view_of(queries), std::ssize(places), table.columns);
    question.top = std::min(task.top, std::ssize(question.rows));

    MemoryPlan plan;
    ApproximateSearch search(backend, plan, std::move(question));
    require_memory(plan, {}, backend, "lower --top, or set --search to exact");
    plan.allocate(backend);
    const NeighbourAnswer answer = search.run();
    context.note("{}", answer.describe());
    for (Index i = 0; i < std::ssize(places); ++i) {
      const View<const Node> rows = answer.found.rows_of(i);
      for (Index rank = 0; rank < rows.size && rows[rank] != no_node; ++rank)
        best[places[i]].push_back({answer.found.scores_of(i)[rank], rows[rank]});
    }
  }
  return best;
}

}  // namespace edgestep
