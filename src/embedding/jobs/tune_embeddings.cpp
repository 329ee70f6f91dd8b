#include "data/splits/link_split.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_plan.h"
#include "embedding/jobs/jobs.h"
#include "run/run_folder.h"
#include "run/tuning/search.h"

namespace edgestep {
namespace {

/// The training edges, less some to judge by. Test edges that `evaluate` holds out are in neither.
std::pair<Graph, LinkTest> split_for_validation(const Context& context, Graph graph,
                                                const EmbeddingConfig& config,
                                                const TuningConfig& tuning) {
  if (config.evaluate.holdout > 0)
    graph = hold_out_links(graph, config.evaluate.holdout, config.model.sampling.seed).training;
  const std::uint64_t seed = ~tuning.seed;  // Unlike that of the test's non-edges.
  LinkSplit split = hold_out_links(graph, tuning.holdout, seed);
  std::vector<Edge> non_edges = draw_non_edges(graph, {}, std::ssize(split.held_out), seed);
  if (non_edges.empty())
    throw InputError(
        "tune needs edges to hold out and pairs that are none, but the graph has no cycle or no "
        "such pair");
  context.note("judging by {}", count_of(std::ssize(split.held_out), "held-out training edge"));
  return {split.training, {std::move(split.held_out), std::move(non_edges)}};
}

void check_embedding_tuning(const Context& context, const TuningConfig& tuning,
                            const EmbeddingConfig& config, const Options& options) {
  const auto is_of_graph = [](const std::vector<Value>& choices) {
    return choices.front().key.starts_with("graph.");
  };
  if (std::any_of(tuning.space.begin(), tuning.space.end(), is_of_graph)) {
    throw InputError(
        "embeddings are judged on one graph; take the keys of graph out of tune.space");
  }
  if (!config.warm_start.empty())
    throw InputError(
        "earlier embeddings have seen the edges that tune judges by; remove model.warm_start");
  if (config.data.edges.table.file == standard_input) {
    throw InputError("tune reads the edges twice, so they cannot be piped; name their file");
  }
  const EvaluationConfig& evaluate = config.evaluate;
  for (const std::filesystem::path& file :
       {evaluate.edges.table.file, evaluate.non_edges.table.file, evaluate.labels.table.file}) {
    if (!file.empty()) require_readable(file);
  }
  const RunFolder free(context, config.run.output, {RunFile::embeddings}, options);
}

}  // namespace

Result tune_embeddings(const Context& context, const Settings& given, const TuningConfig& tuning,
                       const Options& options) {
  Search<EmbeddingConfig> search(context, given, tuning, options, read_embedding_config);
  check_embedding_tuning(context, tuning, search.own(), options);
  if (options.dry_run) return {.summary = search.list()};

  EmbeddingConfig chosen;
  RunConfig run = search.own().run;
  run.trace.clear();
  with_machine(context, run, options, [&](Machine& machine) {
    const auto validation = split_for_validation(context, load_graph(search.own(), machine).graph,
                                                 search.own(), tuning);
    const Graph& graph = validation.first;
    const double seconds = static_cast<double>(tuning.trials) / 2 *
                           estimate_seconds(search.own(), graph.nodes, graph.arcs());
    Backend& backend = machine.device_for(
        {seconds}, {Operations::walks, Operations::powers, Operations::optimisers});
    chosen = search.run(
        search.own().epochs, "validation_auc", 1, [&](EmbeddingConfig config, Index epochs) {
          config.epochs = epochs;
          EmbeddingTrainer trainer(backend, graph, training_on(graph, config));
          require_memory(trainer.plan(), run, backend,
                         "take the larger settings out of tune.space");
          const Embeddings embeddings =
              trainer.run([](const Epoch&) {}, {.pause = [&](Pause) { context.stop_if_asked(); }});
          return rank_links(embeddings, graph.directed, validation.second).auc;
        });
    return Result();
  });

  context.note("training with the chosen settings, on all the training edges");
  Result result;
  try {
    result = train_embeddings(context, chosen, options);
  } catch (const Stopped&) {
    throw Stopped(fmt::format("after tuning; go on with: edgestep train {} --resume",
                              search.output().string()));
  }
  result.metrics.merge(search.result.metrics);
  result.summary.insert(0, search.result.summary);
  return result;
}

}  // namespace edgestep
