#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "api/train.h"
#include "data/splits/link_split.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_plan.h"
#include "formats/input_file.h"
#include "formats/output_file.h"
#include "run/run_folder.h"
#include "run/training/diverged.h"
#include "run/tuning/halving.h"
#include "runtime/log.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heading = "# Written by edgestep tune: the chosen settings.\n";

/// Assignments that follow the user's own.
using Candidate = std::vector<Value>;

std::string describe(const Candidate& candidate) {
  std::vector<std::string> parts;
  for (const Value& choice : candidate) {
    std::string& part = parts.emplace_back(choice.key + '=' + to_yaml(choice));
    std::replace(part.begin(), part.end(), '\n', ' ');
  }
  return parts.empty() ? "as configured" : fmt::format("{}", fmt::join(parts, " "));
}

/// The configuration as it is, and then combinations from the space.
std::vector<Candidate> draw_candidates(const TuningConfig& tuning) {
  std::vector<Index> sizes(tuning.space.size());
  std::transform(tuning.space.begin(), tuning.space.end(), sizes.begin(),
                 [](const auto& choices) { return std::ssize(choices); });
  std::vector<Candidate> candidates(1);
  for (const std::vector<Index>& choices :
       draw_combinations(sizes, tuning.trials - 1, tuning.seed)) {
    Candidate& candidate = candidates.emplace_back();
    for (std::size_t i = 0; i < choices.size(); ++i)
      candidate.push_back(tuning.space[i][choices[i]]);
  }
  return candidates;
}

/// The search for one model, whose configurations are of the type Config.
template <class Config>
class Search {
 public:
  using Reader = Config (*)(Command, const Value&, const std::vector<Value>&);

  /// Checks every candidate, and the output, before any work.
  Search(const Settings& given, const Options& options, Reader read) {
    const auto configure = [&](const Candidate& candidate) {
      std::vector<Value> assignments = given.assignments;
      assignments.insert(assignments.end(), candidate.begin(), candidate.end());
      return read(Command::train, given.document, assignments);
    };
    const auto conflicts = [&](const std::vector<Value>& choices) {
      try {
        for (const Value& choice : choices) configure({choice});
        return false;
      } catch (const InputError& error) {
        note("leaving {} out of the search: {}", choices.front().key, error.what());
        return true;
      }
    };
    configure({});
    TuningConfig tuning = given.tuning;
    if (tuning.has_default_space) std::erase_if(tuning.space, conflicts);
    candidates_ = draw_candidates(tuning);
    for (const Candidate& candidate : candidates_) configs_.push_back(configure(candidate));

    check_output(output(), options.overwrite || options.dry_run);
    if (exists(output()) && !starts_with(output(), heading)) {
      throw InputError(
          fmt::format("tune would replace {}, which it did not write; move it, or set run.output "
                      "to another folder",
                      output().string()));
    }
  }

  const Config& own() const { return configs_.front(); }
  fs::path output() const { return own().run.output / "tuned.yaml"; }

  std::string list() const {
    std::string text;
    for (const Candidate& candidate : candidates_) text += describe(candidate) + '\n';
    return text;
  }

  /// `measure(config, epochs)` gives the figure called `name`, whose `sign` makes it a merit.
  /// Writes the winner, and returns it.
  template <class Measure>
  Config run(Index epochs, const std::string& name, double sign, const Measure& measure) {
    if (epochs == 0) throw InputError("tune needs train.epochs above 0");
    std::string log;
    const auto merit = [&](Index i, Index budget) -> double {
      std::string outcome;
      double figure = -sign * INFINITY;
      try {
        outcome = fmt::format("{:.4f}", figure = measure(configs_[i], budget));
      } catch (const Diverged&) {
        outcome = "diverged";
      }
      const std::string line = fmt::format("{} {} after {}: {}", name, outcome,
                                           count_of(budget, "epoch"), describe(candidates_[i]));
      note("{}", line);
      log += fmt::format("# {}\n", printable(line));
      return sign * figure;
    };
    const std::vector<Attempt> last = halve_successively(std::ssize(configs_), epochs, merit);
    const Attempt& best = last.front();
    if (!std::isfinite(best.merit)) throw Error("every trial diverged; lower train.learning_rate");
    const Attempt& plain = *std::find_if(
        last.begin(), last.end(), [](const Attempt& attempt) { return attempt.candidate == 0; });
    write_text(output(), fmt::format("{}{}# The trials, in order:\n{}", heading,
                                     to_yaml(configs_[best.candidate]), log));
    result = {{{name, sign * best.merit}, {"untuned_" + name, sign * plain.merit}},
              fmt::format("chosen: {}\n{} {:.4f}; as configured, {:.4f}\nconfiguration: {}\n",
                          describe(candidates_[best.candidate]), name, sign * best.merit,
                          sign * plain.merit, output().string())};
    return configs_[best.candidate];
  }

  Result result;

 private:
  std::vector<Candidate> candidates_;
  std::vector<Config> configs_;
};

/// The training edges, less some to judge by. Test edges that `evaluate` holds out are in neither.
std::pair<Graph, LinkTest> split_for_validation(Graph graph, const EmbeddingConfig& config,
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
  note("judging by {}", count_of(std::ssize(split.held_out), "held-out training edge"));
  return {split.training, {std::move(split.held_out), std::move(non_edges)}};
}

void check_embedding_tuning(const Settings& given, const EmbeddingConfig& config,
                            const Options& options) {
  const auto is_of_graph = [](const std::vector<Value>& choices) {
    return choices.front().key.starts_with("graph.");
  };
  if (std::any_of(given.tuning.space.begin(), given.tuning.space.end(), is_of_graph)) {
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
  for (const fs::path& file :
       {evaluate.edges.table.file, evaluate.non_edges.table.file, evaluate.labels.table.file}) {
    if (!file.empty()) require_readable(file);
  }
  const RunFolder free(config.run.output, {RunFile::embeddings}, options, true);
}

Result tune_embeddings(const Settings& given, const Options& options) {
  Search<EmbeddingConfig> search(given, options, read_embedding_config);
  check_embedding_tuning(given, search.own(), options);
  if (options.dry_run) return {.summary = search.list()};

  EmbeddingConfig chosen;
  RunConfig run = search.own().run;
  run.trace.clear();
  with_machine(run, options, [&](Machine& machine) {
    const auto validation =
        split_for_validation(load_graph(search.own(), machine).graph, search.own(), given.tuning);
    const Graph& graph = validation.first;
    const double seconds = static_cast<double>(given.tuning.trials) / 2 *
                           estimate_seconds(search.own(), graph.nodes, graph.arcs());
    Backend& backend = machine.device_for(
        {seconds}, {Operations::walks, Operations::powers, Operations::optimisers});
    chosen = search.run(
        search.own().epochs, "validation_auc", 1, [&](EmbeddingConfig config, Index epochs) {
          config.epochs = epochs;
          EmbeddingTrainer trainer(backend, graph, training_on(graph, config));
          require_room(trainer.plan(), run, backend, "take the larger settings out of tune.space");
          const Embeddings embeddings =
              trainer.run([](const Epoch&) {}, {.pause = [&](Pause) { stop_if_asked(options); }});
          return rank_links(embeddings, graph.directed, validation.second).auc;
        });
    return Result();
  });

  note("training with the chosen settings, on all the training edges");
  Result result;
  try {
    result = train_embeddings(chosen, options);
  } catch (const Stopped&) {
    throw Stopped(fmt::format("after tuning; go on with: edgestep train {} --resume",
                              search.output().string()));
  }
  result.metrics.merge(search.result.metrics);
  result.summary.insert(0, search.result.summary);
  return result;
}

Result tune_classifier(const Settings& given, const Options& options) {
  Search<ClassifierConfig> search(given, options, read_classifier_config);
  if (search.own().folds > 0)
    throw InputError(
        "with evaluate.folds every graph is a test graph, so none can judge settings; remove it");
  if (options.dry_run) return {.summary = search.list()};

  RunConfig run = search.own().run;
  run.trace.clear();
  return with_machine(run, options, [&](Machine& machine) {
    search.run(search.own().training.epochs, "validation_loss", -1,
               [&](ClassifierConfig config, Index epochs) {
                 config.training.epochs = epochs;
                 return lowest_validation_loss(std::move(config), machine, options);
               });
    return search.result;
  });
}

}  // namespace

Result tune(const fs::path& config, const Options& options) {
  require_one_process("tune");
  const Settings given(config, options);
  return given.kind == ModelKind::edge_conv ? tune_classifier(given, options)
                                            : tune_embeddings(given, options);
}

}  // namespace edgestep
