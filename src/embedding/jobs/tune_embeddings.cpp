#include <set>

#include "embedding/attributes/attributes.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_plan.h"
#include "embedding/jobs/jobs.h"
#include "formats/arrays/array_source.h"
#include "run/run_folder.h"
#include "run/tuning/search.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

/// Gives the search the space that suits the purpose and the method, and what judging needs.
void adapt_to_purpose(Settings& given, TuningConfig& tuning) {
  const EmbeddingConfig own =
      resolve(read_embedding_config(Command::train, given.document, given.assignments), {});
  const bool has_own_space = own.embedder->epochs() && !own.purpose->tuning_space.empty();
  tuning.default_to(has_own_space ? own.purpose->tuning_space
                                  : own.embedder->traits().tuning_space);
  for (const std::string& setting : own.purpose->prepare_tuning(own))
    given.assignments.push_back(parse_assignment(setting));
}

/// The final training and tuned.yaml must have the settings of the trial, on a graph of any size.
EmbeddingConfig read_candidate(Command command, const Value& document,
                               const std::vector<Value>& assignments) {
  return resolve(read_embedding_config(command, document, assignments), {});
}

Backend& device_for_trials(Machine& machine, const std::vector<EmbeddingConfig>& candidates,
                           const Graph& graph) {
  Work work{0};
  std::set<Operations> operations;
  for (const EmbeddingConfig& candidate : candidates) {
    const Embedder::Cost cost = cost_of(resolve(candidate, summary_of(graph)), graph);
    work.core_seconds += cost.seconds / 2;  // Most trials end early.
    operations.insert(cost.operations.begin(), cost.operations.end());
  }
  return machine.device_for(work, {operations.begin(), operations.end()});
}

double run_trial(const Context& context, Backend& backend, const Judge& judge,
                 const std::shared_ptr<const Attributes>& attributes,
                 const EmbeddingConfig& candidate, Index epochs) {
  const Activity activity(context, "running a trial");
  const Graph& graph = judge.graph;
  const EmbeddingConfig config = resolve(candidate, summary_of(graph, attributes.get()));
  const std::unique_ptr<Fit> fit = prepare_fit(config, graph, attributes, epochs);
  require_memory(plan_embeddings(backend, graph, config, *fit), config.run, backend,
                 "take the larger settings out of tune.space");
  Embeddings embeddings = fit->run(backend, graph, {context, [&] { context.stop_if_asked(); }});
  embeddings.fetch(graph.nodes);
  return judge.score(backend, graph, std::move(embeddings));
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
  for (const std::filesystem::path& file : input_files(config)) {
    if (std::error_code ignored; file == standard_input || is_other(file, ignored))
      throw InputError(fmt::format("tune reads its input twice, so {} cannot be piped; name a file",
                                   file.string()));
    holds_arrays(file);  // It fails if the file cannot be read.
  }
  const RunFolder free(context, config.run.output, {RunFile::embeddings}, options);
}

}  // namespace

Result tune_embeddings(const Context& context, Settings given, TuningConfig tuning,
                       const Options& options) {
  adapt_to_purpose(given, tuning);
  Search<EmbeddingConfig> search(context, given, tuning, options, read_candidate);
  check_embedding_tuning(context, tuning, search.own(), options);
  if (options.dry_run) return {.summary = search.list()};

  EmbeddingConfig chosen;
  RunConfig run = search.own().run;
  run.trace.clear();
  with_machine(context, run, options, [&](Machine& machine) {
    const EmbeddingConfig& own = search.own();
    NamedGraph named = load_graph(own, machine);
    const auto attributes = read_attributes(context, own.attributes, named);
    const Judge judge = during(context, "preparing the trials", [&] {
      return own.purpose->make_judge(context, std::move(named), own, tuning);
    });
    Backend& backend = device_for_trials(machine, search.configs(), judge.graph);
    chosen = search.run(own.embedder->epochs(), judge.measure, 1,
                        [&](const EmbeddingConfig& candidate, Index epochs) {
                          return run_trial(context, backend, judge, attributes, candidate, epochs);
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
  for (const auto& [name, value] : search.result.metrics) result.metrics[name] = value;
  result.summary.insert(0, search.result.summary);
  return result;
}

}  // namespace edgestep
