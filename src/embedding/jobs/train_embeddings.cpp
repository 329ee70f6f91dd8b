#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "base/fingerprint.h"
#include "embedding/evaluation/embedding_report.h"
#include "embedding/files/embeddings_file.h"
#include "embedding/jobs/earlier_embeddings.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_plan.h"
#include "embedding/jobs/jobs.h"
#include "embedding/train/warm_start.h"
#include "run/checkpoints/checkpoints.h"
#include "run/training/training_progress.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

class EmbeddingJob {
 public:
  /// Reads all the data. Settings that depend on it are resolved in `config`.
  EmbeddingJob(EmbeddingConfig& config, Machine& machine)
      : config_(config),
        machine_(machine),
        context_(machine.context()),
        named_(load_graph(config, machine)),
        evaluation_(timed(machine.timer(), Stage::read, [&] {
          return prepare_evaluation(context_, config.evaluate, named_, config.model.sampling.seed);
        })) {
    const Graph& graph = named_.graph;
    config.model.slices = std::min(config.model.slices, graph.nodes);
    if (!config.warm_start.empty()) earlier_.emplace(context_, config, named_, evaluation_);
    trainings_ = {
        training_on(evaluation_.without_holdout ? *evaluation_.without_holdout : graph, config)};
    if (refits()) trainings_.push_back(training_on(graph, config));
    const Work work{estimate_seconds(config, graph.nodes, graph.arcs()), [&](Backend& backend) {
                      return backend.footprint(plan_for(backend, largest_training()));
                    }};
    const bool sampled = config.model.method == Method::sampled;
    backend_ = &machine.device_for(
        work, {sampled ? Operations::walks : Operations::powers, Operations::optimisers});
    report_ = {.device = describe(*backend_),
               .graph = {{"nodes", graph.nodes},
                         {"edges", std::ssize(graph.edges)},
                         {"duplicates", named_.removed.duplicates},
                         {"self_loops", graph.self_loops()},
                         {"isolated_nodes", graph.isolated_nodes()}}};
  }

  Backend& backend() const { return *backend_; }

  /// Describes the graph and the memory that training on it needs. Throws if that is too much.
  std::string plan(bool dry_run) {
    const MemoryPlan memory = plan_for(backend(), largest_training());
    std::string text = fmt::format("{}\n{}\n", named_.summary(), describe(memory, backend()));
    const Index budget = memory_budget(config_.run, backend());
    const bool too_large = backend().footprint(memory) > budget;
    if (!dry_run || too_large) context_.log().write(text);
    if (too_large) {
      require_memory(
          memory, config_.run, backend(),
          find_remedy(largest_training(), named_.graph.nodes, [&](const EmbeddingTraining& other) {
            return backend().footprint(plan_for(backend(), other)) <= budget;
          }));
    }
    return text;
  }

  Monitor::MemoryUse memory() const {
    return memory_use(plan_for(backend(), largest_training()), backend());
  }

  RunIdentity identity() const {
    const Graph& graph = named_.graph;
    Fingerprint pairs;
    if (evaluation_.links) pairs.add(evaluation_.links->edges).add(evaluation_.links->non_edges);
    if (evaluation_.labels) pairs.add(evaluation_.labels->nodes).add(evaluation_.labels->classes);
    Fingerprint start;
    if (earlier_) start.add(earlier_->embeddings.values).add(earlier_->rows);
    // As keys, what was detected would be forced on any other file that the record is used for.
    const std::string& reading = named_.format.description;
    return {to_yaml(config_) +
                (reading.empty() ? "" : fmt::format("# The edges were read as: {}\n", reading)),
            {{"edges", Fingerprint().add(graph.edges).add(graph.weights).value()},
             {"node ids", Fingerprint().add(named_.ids.text()).add(graph.sides).value()},
             {"earlier embeddings", start.value()},
             {"test pairs or labels", pairs.value()}}};
  }

  /// `checkpoints` may be null.
  EmbeddingReport& run(const std::filesystem::path& output, Checkpoints* checkpoints) {
    checkpoints_ = checkpoints;
    const Graph& whole = named_.graph;
    Embeddings embeddings;
    const bool refit = refits();
    if (!refit || checkpoints == nullptr || checkpoints->first_training() == 0) {
      const Graph& measured = evaluation_.without_holdout ? *evaluation_.without_holdout : whole;
      embeddings = fit(measured, 0);
      const StageRange range(backend(), Stage::evaluate);
      if (evaluation_.links && context_.ranks().is_root())
        report_.links =
            evaluate_links(measured, embeddings, *evaluation_.links, config_.evaluate.recall_at);
    }
    if (refit) {
      context_.ranks().wait_for_all();
      context_.note("training again, on all the edges");
      evaluation_.without_holdout.reset();
      embeddings = {};
      report_.holdout_history = std::exchange(report_.history, {});
      embeddings = fit(whole, 1);
    }
    if (!context_.ranks().is_root()) return report_;
    embeddings.attention.resize(config_.model.hops);  // Hops that were left out weigh nothing.
    report_.attention = embeddings.attention;
    if (evaluation_.labels) {
      const StageRange range(backend(), Stage::evaluate);
      report_.probe =
          linear_probe(embeddings.matrix(), *evaluation_.labels,
                       static_cast<int>(config_.evaluate.folds), config_.model.sampling.seed);
    }
    const StageRange range(backend(), Stage::save);
    write_embeddings(output, named_, embeddings);
    if (checkpoints != nullptr)
      figures_ = report_.figures(named_.ids, embeddings,
                                 evaluation_.labels ? &*evaluation_.labels : nullptr);
    return report_;
  }

  const std::string& figures() const { return figures_; }

 private:
  bool refits() const { return config_.evaluate.holdout > 0 && config_.evaluate.refit; }

  const EmbeddingTraining& largest_training() const {
    return trainings_[trainings_.front().model.hops > trainings_.back().model.hops
                          ? 0
                          : trainings_.size() - 1];
  }

  MemoryPlan plan_for(Backend& backend, const EmbeddingTraining& settings) const {
    MemoryPlan plan = EmbeddingTrainer(backend, named_.graph, settings).plan();
    plan.count_on_host(host_bytes(named_, evaluation_));
    // The earlier embeddings stay, and the start that is made from them joins them for a moment.
    if (earlier_)
      plan.count_on_host(view_of(earlier_->embeddings.values).bytes() +
                         named_.graph.nodes * (1 + settings.model.dimension) *
                             Index{sizeof(float)});
    return plan;
  }

  void transfer_report(Archive& archive, Index training) {
    transfer(archive, "history", report_.history);
    if (training > 0) report_.transfer_holdout(archive);
  }

  std::string record_so_far(Index training) const {
    EmbeddingReport so_far = report_;
    if (training == 0 && refits()) std::swap(so_far.history, so_far.holdout_history);
    const std::vector<double>& weights = trainings_[training].model.attention;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights)
      so_far.attention.push_back(static_cast<float>(weight / total));
    return so_far.to_json(machine_.times());
  }

  Embeddings fit(const Graph& graph, Index training) {
    EmbeddingTrainer trainer(backend(), graph, trainings_[training]);
    Interruptions interruptions{.pause = [&](Pause) { context_.stop_if_asked(); }};
    if (checkpoints_ != nullptr) {
      interruptions.resume = checkpoints_->saved_state(training);
      interruptions.pause = [&](Pause pause) {
        if (pause == Pause::end && training == 0 && refits())
          return;  // No later run goes on from it.
        checkpoints_->pause(pause, training, std::ssize(report_.history), [&](Archive& archive) {
          transfer_report(archive, training);
          trainer.transfer(archive);
        });
      };
    }
    if (interruptions.resume != nullptr) transfer_report(*interruptions.resume, training);

    TrainingProgress progress(context_, config_.epochs, graph.nodes, "node");
    progress.resume(report_.history);
    const auto observe = [&](const Epoch& epoch) {
      report_.history.push_back(epoch);
      progress.update(epoch);
      if (checkpoints_ != nullptr) checkpoints_->show([&] { return record_so_far(training); });
    };
    const std::uint64_t seed = config_.model.sampling.seed;
    return trainer.run(observe, interruptions,
                       earlier_
                           ? spread_embeddings(graph, earlier_->embeddings, earlier_->rows, seed)
                           : Embeddings());
  }

  const EmbeddingConfig& config_;
  Machine& machine_;
  const Context& context_;
  NamedGraph named_;
  EvaluationData evaluation_;
  std::optional<EarlierEmbeddings> earlier_;
  std::vector<EmbeddingTraining> trainings_;  ///< the first, and any refit
  Backend* backend_ = nullptr;
  Checkpoints* checkpoints_ = nullptr;
  EmbeddingReport report_;
  std::string figures_;
};

Result summarise(const EmbeddingReport& report, const std::filesystem::path& output) {
  return {report.metrics(), fmt::format("{}embeddings: {}\n", report.to_text(), output.string())};
}

}  // namespace

Result train_embeddings(const Context& context, EmbeddingConfig settings, const Options& options) {
  RunFolder folder(context, settings.run.output, {RunFile::embeddings}, options);
  for (const auto& file : folder.files_at_stake()) check_not_an_input(settings, file);
  Checkpoints checkpoints(context, embedding_traits(), folder, settings.run, options.resume);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    EmbeddingJob job(settings, machine);
    const std::string plan = job.plan(options.dry_run);
    if (options.dry_run) return {.summary = plan};
    if (auto finished = checkpoints.begin(job.identity(), job.backend(), job.memory()))
      return *finished;
    return supervise(checkpoints, [&] {
      const EmbeddingReport& report = job.run(folder[RunFile::embeddings], &checkpoints);
      checkpoints.record_success(report.to_json(machine.times()), job.figures());
      return summarise(report, folder[RunFile::embeddings]);
    });
  });
}

Result embed_edges(const Context& context, const std::filesystem::path& edges,
                   const std::filesystem::path& output, const Options& options) {
  EmbeddingConfig settings = configure_for_file(Command::embed, edges, output, options);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    EmbeddingJob job(settings, machine);
    const std::string plan = job.plan(options.dry_run);
    if (options.dry_run) return {.summary = plan};
    return summarise(job.run(output, nullptr), output);
  });
}

}  // namespace edgestep
