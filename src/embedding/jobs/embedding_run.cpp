#include "embedding/jobs/embedding_run.h"

#include <fmt/format.h>

#include <utility>

#include "base/fingerprint.h"
#include "embedding/attributes/attributed_fit.h"
#include "embedding/attributes/attributes.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_plan.h"
#include "embedding/purposes/blend.h"
#include "embedding/ranking/factors.h"
#include "run/training/training_progress.h"
#include "runtime/activity.h"

namespace edgestep {

EmbeddingRun::EmbeddingRun(const EmbeddingConfig& asked, Machine& machine, NamedGraph named)
    : machine_(machine),
      context_(machine.context()),
      named_(std::move(named)),
      attributes_(timed(machine.timer(), Stage::read,
                        [&] { return read_attributes(context_, asked.attributes, named_); })),
      evaluation_(timed(machine.timer(), Stage::read,
                        [&] { return prepare_evaluation(context_, asked, named_); })),
      earlier_(read_earlier(asked)),
      config_(resolve(asked, summarise_graph())),
      cost_(cost_of(config_, named_.graph)) {
  named_.listed = {};
  named_.format.times = std::vector<double>();
  const Graph& graph = named_.graph;
  report_ = {.purpose = config_.purpose,
             .is_bipartite = !graph.sides.empty(),
             .graph = {{"nodes", graph.nodes},
                       {"edges", std::ssize(graph.edges)},
                       {"duplicates", named_.removed.duplicates},
                       {"self_loops", graph.self_loops()},
                       {"isolated_nodes", graph.isolated_nodes()}}};
  if (attributes_) report_.graph["nodes_without_attributes"] = attributes_->nodes_without();
  during(context_, "preparing the training", [&] {
    const Index epochs = config_.embedder->epochs().value_or(0);
    if (config_.purpose->has_blend()) add_blend_phase(epochs);
    add_main_phases(epochs);
  });
  const Work work{static_cast<double>(phases_.size()) * cost_.seconds, [&](Backend& backend) {
                    return backend.footprint(plan_for(backend, largest_fit(backend)));
                  }};
  backend_ = &machine.device_for(work, cost_.operations);
  report_.device = describe(*backend_);
  report_.choices = config_.embedder->explain_choices();
}

std::optional<EarlierEmbeddings> EmbeddingRun::read_earlier(const EmbeddingConfig& asked) {
  if (asked.warm_start.empty()) return std::nullopt;
  const Activity activity(context_, "preparing the training");
  return EarlierEmbeddings(context_, asked, named_, evaluation_);
}

GraphSummary EmbeddingRun::summarise_graph() const {
  GraphSummary summary = summary_of(named_.graph, attributes_.get());
  if (earlier_) summary.changed_edges = earlier_->changed_edges;
  return summary;
}

EmbeddingRun::Phase& EmbeddingRun::add_phase(std::string name, const Graph& graph, Index epochs) {
  return phases_.emplace_back(
      Phase{std::move(name), graph, epochs, prepare_fit(config_, graph, attributes_, epochs)});
}

void EmbeddingRun::add_blend_phase(Index epochs) {
  report_.signals = signal_names(named_.graph);
  if (earlier_) {
    report_.blend = earlier_->embeddings.blend;
    return;
  }
  // The seed is unlike that of a test's holdout.
  for_blend_ =
      hold_out_links(measured_graph(), blend_holdout, ~config_.seed, config_.purpose->reciprocals);
  if (for_blend_->held_out.empty()) {
    for_blend_.reset();
    report_.blend = usual_blend(named_.graph);
    return context_.warn(
        "the graph has no cycle, so no edge can be held out to fit the blend on; it keeps the "
        "usual weights");
  }
  // These embeddings only have to show what a product is worth beside the routes.
  const LinkSplit& split = *for_blend_;
  Phase& phase = add_phase("blend", split.training, divide_up(epochs, 2));
  phase.begin = [this, &split] {
    context_.note("training without {}, to fit the blend on",
                  count_of(std::ssize(split.held_out), "edge"));
  };
  phase.conclude = [this, &split](Embeddings& embeddings) {
    const StageRange range(backend(), Stage::evaluate);
    const Activity activity(context_, "fitting the blend", stop_check());
    const WantedLinks wanted(split.training, split.held_out);
    fit_blend(backend(), split.training, embeddings, wanted);
    report_.validation =
        measure_recall(backend(), {split.training, embeddings}, wanted, config_.evaluate.recall);
    report_.blend = embeddings.blend;
    context_.note("training again, with those edges");
  };
  phase.transfer_result = [this](Archive& archive) { report_.transfer_blend(archive); };
}

void EmbeddingRun::add_main_phases(Index epochs) {
  Phase& measured = add_phase("training", measured_graph(), epochs);
  measured.begin = [this] { for_blend_.reset(); };
  if (!config_.evaluate.holds_out() || !config_.evaluate.refit) return;
  measured.conclude = [this](const Embeddings& embeddings) {
    measure(embeddings);
    report_.holdout_history = report_.history;
  };
  measured.transfer_result = [this](Archive& archive) { report_.transfer_holdout(archive); };
  add_phase("refit", named_.graph, epochs).begin = [this] {
    context_.note("training again, on all the edges");
    for_blend_.reset();
    evaluation_.without_holdout.reset();
    evaluation_.links.reset();
  };
}

std::vector<std::string> EmbeddingRun::phase_names() const {
  std::vector<std::string> names(phases_.size());
  std::ranges::transform(phases_, names.begin(), &Phase::name);
  return names;
}

const Fit& EmbeddingRun::largest_fit(Backend& backend) const {
  const auto bytes = [&](const Phase& phase) {
    return backend.footprint(phase.fit->plan(backend, named_.graph));
  };
  return *std::ranges::max_element(phases_, {}, bytes)->fit;
}

MemoryPlan EmbeddingRun::plan_for(Backend& backend, const Fit& fit) const {
  MemoryPlan plan = plan_embeddings(backend, named_.graph, config_, fit);
  plan = larger_plan(backend, plan,
                     plan_evaluation(named_.graph, evaluation_, config_, fit.dimension()));
  if (attributes_ && config_.purpose->has_blend()) {
    plan = larger_plan(backend, plan,
                       plan_factor_map(backend, *attributes_, fit.dimension(),
                                       rank_for(named_.graph, fit.dimension())));
  }
  plan.count_on_host(host_bytes(named_, evaluation_));
  if (attributes_) plan.count_on_host(attributes_->rows.bytes());
  if (for_blend_) plan.count_on_host(host_bytes(measured_graph()));
  // The earlier embeddings stay, and the start that is made from them joins them for a moment.
  if (earlier_)
    plan.count_on_host(view_of(earlier_->embeddings.values).bytes() +
                       named_.graph.nodes * (1 + fit.dimension()) * Index{sizeof(float)});
  const Index on_host = plan.host_bytes() + (backend.is_host() ? plan.total_bytes() : 0);
  plan.count_on_host(std::max<Index>(0, preparation_bytes(named_, evaluation_) - on_host));
  return plan;
}

std::string EmbeddingRun::plan(bool dry_run) {
  const Fit& fit = largest_fit(backend());
  const MemoryPlan memory = plan_for(backend(), fit);
  memory_ = memory_use(memory, backend());
  std::string text = fmt::format("{}\n{}\n", named_.summary(), describe(memory, backend()));
  const Index budget = memory_budget(config_.run, backend());
  const bool too_large = backend().footprint(memory) > budget;
  if (!dry_run || too_large) context_.log().write(text);
  if (!too_large) return text;

  const Index training_bytes =
      backend().footprint(plan_embeddings(backend(), named_.graph, config_, fit)) +
      host_bytes(named_, evaluation_);
  const auto fits = [&](const Fit& other) {
    return backend().footprint(plan_for(backend(), other)) <= budget;
  };
  require_memory(memory, config_.run, backend(),
                 training_bytes <= budget && memory.total_bytes() == 0
                     ? "evaluate less: the training alone would fit"
                     : fit.find_remedy(named_.graph.nodes, fits).value_or("take a smaller graph"));
  return text;
}

RunIdentity EmbeddingRun::identity() const {
  const Graph& graph = named_.graph;
  Fingerprint start;
  if (earlier_) start.add(earlier_->embeddings.values).add(earlier_->rows);
  // As keys, what was detected would be forced on any other file that the record is used for.
  const std::string& reading = named_.format.description;
  EmbeddingConfig record = config_;
  record.run = machine_.run();
  return {to_yaml(record) +
              (reading.empty() ? "" : fmt::format("# The edges were read as: {}\n", reading)),
          {{"edges", Fingerprint().add(graph.edges).add(graph.weights).value()},
           {"node ids", Fingerprint().add(named_.ids.text()).add(graph.sides).value()},
           {"attributes", attributes_ ? attributes_->fingerprint() : 0},
           {"earlier embeddings", start.value()},
           {"test pairs or labels", evaluation_.fingerprint}}};
}

void EmbeddingRun::transfer_report(Archive& archive, Index phase) {
  transfer_precision(context_, archive, backend().precision());
  transfer(archive, "history", report_.history);
  for (Index earlier = 0; earlier < phase; ++earlier) phases_[earlier].transfer_result(archive);
}

std::string EmbeddingRun::record_so_far(Index phase) const {
  EmbeddingReport so_far = report_;
  if (phase + 1 < std::ssize(phases_)) std::swap(so_far.history, so_far.holdout_history);
  so_far.attention = phases_[phase].fit->attention();
  return so_far.to_json(machine_.times());
}

std::function<void()> EmbeddingRun::stop_check() const {
  return [this] {
    checkpoints_ != nullptr ? checkpoints_->stop_if_asked() : context_.stop_if_asked();
  };
}

void EmbeddingRun::pause(Pause pause, Index phase, const FitControl::Transfer& transfer_fit) {
  if (checkpoints_ == nullptr) return context_.stop_if_asked();
  // The evaluation that follows an earlier phase may be stopped, which a long phase must survive.
  constexpr double worth_saving = 10;
  if (pause == Pause::end && phase + 1 < std::ssize(phases_) && cost_.seconds < worth_saving)
    return;
  checkpoints_->pause(pause, phase, std::ssize(report_.history), [&](Archive& archive) {
    transfer_report(archive, phase);
    transfer_fit(archive);
  });
}

bool EmbeddingRun::uses_embeddings() const {
  return checkpoints_ != nullptr || earlier_ || attributes_ || config_.purpose->has_blend() ||
         evaluation_.links || evaluation_.labels;
}

Embeddings EmbeddingRun::fit(Index phase) {
  const Phase& current = phases_[phase];
  TrainingProgress progress(context_, current.epochs, current.graph.nodes, "node");
  FitControl control{context_, stop_check()};
  control.pause = [&](Pause at, const FitControl::Transfer& state) { pause(at, phase, state); };
  control.observe = [&](const Epoch& epoch) {
    report_.history.push_back(epoch);
    progress.update(epoch);
    if (checkpoints_ != nullptr) checkpoints_->show([&] { return record_so_far(phase); });
  };
  const bool is_last = phase + 1 == std::ssize(phases_);
  if (is_last) control.note = [&](const std::string& text) { context_.note("{}", text); };
  if (earlier_) {
    const Activity activity(context_, "preparing the training", stop_check());
    control.start = earlier_->start_for(current.graph, config_.seed);
  }
  report_.history.clear();
  if (checkpoints_ != nullptr) control.resume = checkpoints_->saved_state(phase);
  if (control.resume != nullptr) transfer_report(*control.resume, phase);
  progress.resume(report_.history);

  Embeddings embeddings = current.fit->run(backend(), current.graph, std::move(control));
  // Rows that are only to be written go straight to the file, unless other ranks have to send them.
  if (!is_last || !save_only_writes_ || uses_embeddings() || context_.ranks().size() > 1)
    embeddings.fetch(current.graph.nodes);
  if (earlier_) {
    const Activity activity(context_, "aligning with the earlier embeddings", stop_check());
    earlier_->align(embeddings);
  }
  embeddings.purpose = config_.purpose->name;
  embeddings.blend = report_.blend;
  if (earlier_) embeddings.earlier_edges = earlier_->embeddings.earlier_edges;
  return embeddings;
}

/// Without a blend, measuring is quick on the CPU, and takes none of a GPU's planned memory.
void EmbeddingRun::measure(const Embeddings& embeddings) {
  const StageRange range(backend(), Stage::evaluate);
  if (!evaluation_.links) return;
  const Activity activity(context_, "evaluating the links", stop_check());
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  report_.links =
      evaluate_links(embeddings.blend.empty() ? *cpu : backend(), {measured_graph(), embeddings},
                     std::move(*evaluation_.links), config_.evaluate.recall);
}

void EmbeddingRun::probe_and_draw(const Embeddings& embeddings) {
  const NodeLabels* labels = evaluation_.labels ? &*evaluation_.labels : nullptr;
  if (labels != nullptr) {
    const StageRange range(backend(), Stage::evaluate);
    const Activity activity(context_, "probing the labels", stop_check());
    const auto folds = static_cast<int>(config_.evaluate.folds);
    report_.probe = linear_probe(embeddings.matrix(), *labels, folds, config_.evaluate.seed);
    report_.beside_probe = evaluate_labels(measured_graph(), embeddings.matrix(), *labels, folds,
                                           config_.evaluate.seed);
  }
  const StageRange range(backend(), Stage::save);
  const Activity activity(context_, "drawing the report", stop_check());
  if (checkpoints_ != nullptr) figures_ = report_.figures(named_.ids, embeddings, labels);
}

void EmbeddingRun::run_phase(Index phase) {
  phases_[phase].begin();
  Embeddings embeddings = fit(phase);
  if (!context_.ranks().is_root()) return;
  if (config_.purpose->has_blend()) {
    const StageRange range(backend(), Stage::products);
    const Activity activity(context_, "factorising the graph", stop_check());
    add_factors(backend(), phases_[phase].graph, config_.seed, embeddings);
    if (attributes_) add_factor_map(backend(), phases_[phase].graph, *attributes_, embeddings);
  }
  phases_[phase].conclude(embeddings);
}

EmbeddingReport& EmbeddingRun::run(const Save& save, Checkpoints* checkpoints,
                                   bool save_only_writes) {
  checkpoints_ = checkpoints;
  save_only_writes_ = save_only_writes;
  phases_.back().conclude = [&](const Embeddings& embeddings) {
    report_.attention = embeddings.attention;
    if (earlier_) report_.drift = earlier_->drift_to(embeddings);
    timed(backend(), Stage::save, [&] {
      const Activity activity(context_, "writing the embeddings", stop_check());
      save(named_, embeddings);
    });
    measure(embeddings);
    probe_and_draw(embeddings);
  };
  const Index first = checkpoints != nullptr ? checkpoints->first_phase() : 0;
  if (first > 0 && checkpoints->repeats_first_phase()) {
    checkpoints_ = nullptr;  // A checkpoint of this phase would replace that of the later one.
    run_phase(0);
    checkpoints_ = checkpoints;
    context_.ranks().wait_for_all();
  }
  for (Index phase = first; phase < std::ssize(phases_); ++phase) {
    if (phase > first) context_.ranks().wait_for_all();
    run_phase(phase);
  }
  return report_;
}

}  // namespace edgestep
