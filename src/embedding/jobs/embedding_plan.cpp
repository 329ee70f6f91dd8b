#include "embedding/jobs/embedding_plan.h"

#include "embedding/evaluation/label_evaluation.h"
#include "embedding/purposes/blend.h"
#include "embedding/ranking/factors.h"

namespace edgestep {

Index host_bytes(const Graph& graph) {
  return view_of(graph.edges).bytes() + view_of(graph.weights).bytes() +
         view_of(graph.sides).bytes();
}

Index host_bytes(const NamedGraph& named, const EvaluationData& evaluation) {
  Index bytes = host_bytes(named.graph) + named.ids.bytes();
  if (evaluation.without_holdout) bytes += host_bytes(*evaluation.without_holdout);
  if (const auto& links = evaluation.links) {
    bytes += view_of(links->edges).bytes() + view_of(links->non_edges).bytes();
  }
  if (evaluation.labels) bytes += 2 * view_of(evaluation.labels->nodes).bytes();
  return bytes;
}

Index preparation_bytes(const NamedGraph& named, const EvaluationData& evaluation) {
  // The holdout orders the edges. The search lists each twice, and has marks for several threads.
  const Index working = 8 * std::ssize(named.graph.edges) + 56 * named.graph.nodes;
  return std::max(named.reading_bytes, host_bytes(named, evaluation) + working);
}

MemoryPlan plan_embeddings(Backend& backend, const Graph& graph, const EmbeddingConfig& config,
                           const Fit& fit) {
  MemoryPlan plan = fit.plan(backend, graph);
  if (!config.purpose->has_blend()) return plan;
  MemoryPlan factors = plan_factors(backend, graph, fit.dimension());
  factors.count_on_host(graph.nodes * fit.dimension() * Index{sizeof(float)});
  plan = larger_plan(backend, plan, factors);
  for (const Index top : {blend_shortlists.top, std::max<Index>(1, config.evaluate.recall.top)}) {
    MemoryPlan ranking =
        Ranker(backend, graph, fit.dimension(), {RankBy::blend, graph.nodes, top}).plan();
    ranking.count_on_host(blend_fitting_bytes(graph));
    plan = larger_plan(backend, plan, ranking);
  }
  return plan;
}

MemoryPlan plan_evaluation(const Graph& graph, const EvaluationData& evaluation,
                           const EmbeddingConfig& config, Index dimension) {
  Index bytes =
      evaluation.labels ? label_evaluation_bytes(graph, *evaluation.labels, dimension) : 0;
  if (evaluation.links)
    bytes = std::max(
        bytes, link_evaluation_bytes(graph, *evaluation.links, dimension, config.evaluate.recall));
  MemoryPlan plan;
  if (bytes > 0) plan.count_on_host(bytes + graph.nodes * dimension * Index{sizeof(float)});
  return plan;
}

}  // namespace edgestep
