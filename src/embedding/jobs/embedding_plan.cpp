#include "embedding/jobs/embedding_plan.h"

#include <fmt/format.h>

namespace edgestep {

double estimate_seconds(const EmbeddingConfig& config, Index nodes, Index arcs) {
  // The rates of docs/performance.md.
  constexpr double pair_columns_per_second = 2.5e9;
  constexpr double operations_per_second = 5e10;
  const WatchYourStepSettings& model = config.model;
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double pairs = model.sampling.walks * real(model.hops) + real(model.sampling.negatives);
  const double per_source =
      model.method == Method::sampled
          ? pairs * real(model.dimension / 2) / pair_columns_per_second
          : real(3 * nodes * model.dimension + 2 * arcs * model.hops) / operations_per_second;
  return real(config.epochs) * real(nodes) * per_source;
}

Index host_bytes(const NamedGraph& named, const EvaluationData& evaluation) {
  const auto of_graph = [](const Graph& graph) {
    return view_of(graph.edges).bytes() + view_of(graph.weights).bytes() +
           view_of(graph.sides).bytes();
  };
  Index bytes = of_graph(named.graph) + named.ids.bytes();
  if (evaluation.without_holdout) bytes += of_graph(*evaluation.without_holdout);
  if (const auto& links = evaluation.links) {
    bytes += view_of(links->edges).bytes() + view_of(links->non_edges).bytes();
  }
  if (evaluation.labels) bytes += 2 * view_of(evaluation.labels->nodes).bytes();
  return bytes;
}

std::string find_remedy(EmbeddingTraining settings, Index nodes,
                        const std::function<bool(const EmbeddingTraining&)>& fits) {
  constexpr Index most_slices = 16;
  WatchYourStepSettings& model = settings.model;
  while (2 * model.slices <= std::min(most_slices, nodes)) {
    model.slices *= 2;
    if (fits(settings)) return fmt::format("set train.slices to {}", model.slices);
  }
  // Rows are padded, so only whole vectors save anything.
  constexpr Index step = 2 * row_alignment;
  while (model.dimension > step) {
    model.dimension = std::max(step, model.dimension * 3 / 4 / step * step);
    if (!fits(settings)) continue;
    return fmt::format("set model.dimension to {} and train.slices to {}", model.dimension,
                       model.slices);
  }
  return "take a smaller graph";
}

}  // namespace edgestep
