#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/fingerprint.h"
#include "base/heartbeat.h"
#include "base/text.h"
#include "data/graph_sets/shuffle.h"
#include "data/splits/split_file.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/jobs/clean_test.h"
#include "edge_conv/jobs/feature_scales.h"
#include "edge_conv/jobs/graph_contents.h"
#include "edge_conv/jobs/held_predictions.h"
#include "edge_conv/jobs/jobs.h"
#include "edge_conv/jobs/network_report.h"
#include "edge_conv/jobs/training_setup.h"
#include "edge_conv/upgrades.h"
#include "formats/output_file.h"
#include "run/run_folder.h"
#include "run/training/training_progress.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

std::map<std::string, Index> sizes_of(const Split& split) {
  return {{"train", std::ssize(split.train)},
          {"validation", std::ssize(split.validation)},
          {"test", std::ssize(split.test)}};
}

class NetworkJob {
 public:
  /// Opens the data, resolves the settings and plans the memory. The machine and the plan record
  /// their choices in `run`.
  NetworkJob(const NetworkConfig& asked, RunConfig& run, Machine& machine, bool is_resumed = false,
             std::function<void()> stop_if_asked = {})
      : run_(run),
        machine_(machine),
        context_(machine.context()),
        data_(context_, asked),
        settings_(resolve_settings(asked, data_.summary())),
        task_(data_.targets(), settings_.task),
        tested_(settings_.folds > 0 ? std::vector(data_.used().begin(), data_.used().end())
                                    : data_.split().test),
        backend_(machine.device_for(
            {estimate_seconds(
                data_.set(), settings_.model,
                2.0 * static_cast<double>(std::max<Index>(1, settings_.training.epochs) *
                                          (1 + settings_.folds)))},
            {Operations::layers, Operations::optimisers})),
        result_bytes_(
            HeldPredictions::bytes_for(data_.targets(), view_of(std::as_const(tested_))) +
            baseline_bytes(data_.targets(), data_.used(), view_of(std::as_const(tested_)))),
        plan_(context_, backend_, run,
              {data_.set(), data_.used(), settings_.architecture.wiring,
               settings_.training.batch_size, run.memory_limit,
               [&](MemoryPlan& plan, const MicroBatching& batching) { reserve(plan, batching); },
               settings_.model.has_batch_norm(), settings_.training.augmentation,
               Shuffle(data_.set()).cache_bytes(), settings_.model.layers_with_products()}),
        scan_(context_, data_.set(), plan_.batching.readers, std::move(stop_if_asked)),
        contents_(settings_, data_, scan_),
        report_{edgestep::describe(backend_), data_.targets().outputs,
                task_.criteria().score_names(), data_.set().size() - data_.set().selected().size} {
    plan_.prepare_reading(data_.set(), machine);
    warn_of_augmentation(context_, settings_.training.augmentation, data_);
    if (!is_resumed) check_new_training(settings_, data_);
    first_weights_ = first_weights(context_, settings_, runner().layout(), task_, is_resumed);
  }

  std::string describe() {
    return fmt::format("{}{}model: {}\n{}", data_.describe(), describe_choice(settings_.choice),
                       count_of(runner().layout().parameter_count(), "parameter"),
                       plan_.describe(backend_));
  }

  /// A dry run calls this in place of begin() and run().
  void check_all_graphs() {
    contents_.read_all();
    leave_seen_graphs_out();
    check_scales();
  }

  /// Returns the result if the run has finished already.
  std::optional<Result> begin(Checkpoints& checkpoints) {
    checkpoints_ = &checkpoints;
    const StageRange range(backend_, Stage::read);
    NetworkConfig recorded = settings_;
    recorded.run = run_;
    RunIdentity identity{to_yaml(std::move(recorded)), data_.fingerprints()};
    identity.fingerprints.merge(contents_.fingerprints());
    Fingerprint first;
    for (const auto& named : first_weights_) first.add(named.second.values);
    identity.fingerprints["first weights"] = first.value();
    std::vector<std::string> phases(settings_.folds + 1, "training");
    for (Index fold = 0; fold < settings_.folds; ++fold)
      phases[fold] = fmt::format("fold {}", fold + 1);
    Checkpoints::CostlyFingerprints costly = contents_.costly_fingerprints();
    costly.merge(retired_fingerprints(data_.set(), data_.used(), scan_));
    std::optional<Result> finished =
        checkpoints.begin(std::move(identity), std::move(phases), backend_,
                          memory_use(plan_.memory, backend_), std::move(costly));
    if (!finished) contents_.start(checkpoints.saved_state(checkpoints.first_phase()));
    if (!finished) leave_seen_graphs_out();
    if (!finished && checkpoints.saved_state(checkpoints.first_phase()) == nullptr) check_scales();
    runner().confirm_in(contents_.checksums());
    return finished;
  }

  /// A trial calls this in place of begin() and run(). It reads no test graph, and writes nothing.
  Epoch::Validation best_validation() {
    contents_.refuse_doubts();
    const Split split = data_.split();
    if (split.validation.empty())
      throw InputError("tune needs a validation set; give it a share in data.split");
    plan_.memory.allocate(backend_);
    Epoch::Validation best{INFINITY, INFINITY};
    const Standardisation own =
        settings_.standardise ? contents_.standardise_alone() : Standardisation();
    trainer_.value().fit({split, calibrate(split), or_first_models(own)},
                         [&](const Epoch& epoch) {
                           if (epoch.validation && epoch.validation->loss < best.loss)
                             best = *epoch.validation;
                         },
                         {.pause = [&](Pause) { context_.stop_if_asked(); }});
    return best;
  }

  const NetworkReport& run(RunFolder& folder) {
    Split split = clean_split();
    plan_.memory.allocate(backend_);
    predictions_.emplace(task_, std::move(tested_));

    Standardisation standardisation = or_first_models(contents_.standardisation());
    const Index first = checkpoints_->first_phase();
    for (int fold = 0; fold < std::min(first, settings_.folds); ++fold) {
      report_.folds.push_back({.set_sizes = sizes_of(clean_split(fold))});
    }
    for (auto fold = static_cast<int>(first); fold < settings_.folds; ++fold) {
      context_.note("fold {} of {}", fold + 1, settings_.folds);
      Split held_out = clean_split(fold);
      const Standardisation own = or_first_models(contents_.standardisation(fold));
      TrainingRecord record = fit(held_out, own);
      test(held_out, record);
      report_.folds.push_back(std::move(record));
      if (!settings_.refit) std::tie(split, standardisation) = std::tie(held_out, own);
    }
    if (settings_.folds > 0 && settings_.refit)
      context_.note("training again, on the graphs of all the folds");
    report_.saved = settings_.refit ? fit(split, standardisation) : report_.folds.back();
    // This reads any graph that was trained on only before a resume, and fails if it has changed.
    timed(backend_, Stage::read, [&] { checkpoints_->add_to_record(GraphContents::all_graphs); });

    // The model comes before its test, so that a failure there cannot lose it.
    if (context_.ranks().is_root())
      timed(backend_, Stage::save,
            [&] { save_model(folder[RunFile::model], split, standardisation); });
    if (settings_.refit) test(split, report_.saved);
    if (!context_.ranks().is_root()) return report_;
    timed(backend_, Stage::evaluate, [&] { compare_with_baseline(); });
    const StageRange range(backend_, Stage::save);
    const Activity activity(context_, "writing the predictions",
                            [&] { checkpoints_->stop_if_asked(); });
    write_split(folder[RunFile::split], split, data_.fold_of());
    save_predictions(folder);
    return report_;
  }

 private:
  NetworkRunner& runner() { return trainer_.value().runner(); }

  Standardisation or_first_models(const Standardisation& measured) const {
    const StoredModel* model = settings_.settings_model();
    return model != nullptr ? model->standardisation : measured;
  }

  /// Trained weights have met their features already, whatever their scales.
  void check_scales() const {
    if (!settings_.standardise && !settings_.model.input_norm && settings_.weights.file.empty())
      warn_of_wild_scales(scan_, data_.set(), data_.used());
  }

  void leave_seen_graphs_out() {
    if (!settings_.first_model) return;
    const StoredModel& model = *settings_.first_model;
    if (!tested_.empty()) refuse_hidden_graphs(settings_, data_.set());
    seen_ = find_seen_graphs(model, data_.set(), view_of(tested_), scan_, contents_.checksums());
    if (seen_.empty()) return;
    if (seen_.size() == tested_.size()) refuse_seen_test(model, "all of the test's graphs");
    for (int fold = 0; fold < settings_.folds; ++fold) {
      if (clean_split(fold).test.empty()) refuse_seen_test(model, "all the graphs of a fold");
    }
    context_.note("the test leaves out {} of its {}, because {} was trained on them", seen_.size(),
                  count_of(std::ssize(tested_), "graph"), model.file.string());
    report_.seen_test_graphs = std::ssize(seen_);
    erase_seen(tested_);
  }

  void erase_seen(std::vector<Index>& graphs) const {
    std::erase_if(graphs, [&](Index graph) { return std::ranges::binary_search(seen_, graph); });
  }

  /// A split whose test has no graph that the first weights have seen.
  Split clean_split(std::optional<int> fold = std::nullopt) const {
    Split split = data_.split(fold);
    erase_seen(split.test);
    return split;
  }

  /// Readies the task for a training, and returns the parameters that it starts from.
  std::vector<float> calibrate(const Split& split) {
    task_.calibrate(contents_.samples_of(view_of(split.train)));
    return runner().layout().pack(
        task_.criteria().convert_head(first_weights_, Criteria::Units::training),
        settings_.weights.file);
  }

  void reserve(MemoryPlan& plan, const MicroBatching& batching) {
    trainer_.emplace(backend_, plan, data_.set(), task_, settings_.architecture, batching,
                     settings_.training);
    plan.count_on_host(data_.set().size() * (Checksums::bytes_per_graph + list_bytes_per_graph) +
                       result_bytes_);
  }

  /// Saves or loads all of the job's state that is not the trainer's.
  void transfer_results(Archive& archive, TrainingRecord& current) {
    const auto differs = [&](const std::string& name, Index now) {
      Index before = now;
      archive.transfer_number(name, before);
      return before != now;
    };
    if (differs("micro_batch_nodes", plan_.batching.cut.nodes))
      context_.note("micro-batches differ from the checkpoint's, so rounding will too");
    if (differs("tile_rows", plan_.batching.tile_rows))
      context_.note("tiles differ from the checkpoint's, so rounding will too");
    transfer_precision(context_, archive, backend_.precision());
    current.transfer_history(archive, "history", report_.outputs);
    if (report_.folds.empty()) return;
    predictions_.value().transfer(archive);
    report_.transfer_folds(archive);
  }

  std::string record_so_far(const TrainingRecord& current) const {
    NetworkReport so_far = report_;
    (std::ssize(so_far.folds) < settings_.folds ? so_far.folds.emplace_back() : so_far.saved) =
        current;
    return so_far.to_json(machine_.times());
  }

  TrainingRecord fit(const Split& split, const Standardisation& standardisation) {
    TrainingRecord record{.set_sizes = sizes_of(split)};
    const Index training = std::ssize(report_.folds);
    const auto transfer_all = [&](Archive& archive) {
      contents_.transfer(archive);
      transfer_results(archive, record);
      trainer_.value().transfer(archive);
    };
    const Interruptions interruptions{
        checkpoints_->saved_state(training), [&](Pause pause) {
          checkpoints_->pause(pause, training, std::ssize(record.history), transfer_all);
        }};
    if (interruptions.resume != nullptr) transfer_results(*interruptions.resume, record);

    TrainingProgress progress(
        context_, settings_.training.epochs, settings_.training.epoch_size(std::ssize(split.train)),
        "graph", [&](const Epoch::Validation& validation) { return task_.describe(validation); });
    progress.resume(record.history);
    const auto observe = [&](const Epoch& epoch) {
      if (epoch.share_done == 1) record.history.push_back(epoch);
      progress.update(epoch);
      checkpoints_->show([&] { return record_so_far(record); });
    };
    record.kept_epoch =
        trainer_.value().fit({split, calibrate(split), standardisation}, observe, interruptions);
    return record;
  }

  void test(const Split& split, TrainingRecord& record) {
    const Index epochs = std::ssize(record.history);
    if (epochs < settings_.training.epochs)
      context_.note("stopped after epoch {}, by train.patience", epochs);
    if (record.kept_epoch < epochs)
      context_.note("kept the model of epoch {}, which had the lowest validation loss",
                    record.kept_epoch);
    if (split.test.empty()) return;

    PassProgress progress(context_, "testing", std::ssize(split.test), "graph");
    Assessment assessment(task_);
    runner().predict(view_of(split.test), [&](const Predictions& some) {
      predictions_.value().add(some.outputs);
      task_.targets().for_each_sample(some.outputs, [&](const Sample& sample) {
        assessment.add(sample, settings_.task.test_weight(sample.weight));
      });
      progress.add(some.outputs.graphs.size);
      checkpoints_->stop_if_asked();
    });
    record.test_scores = assessment.scores();
  }

  void compare_with_baseline() {
    const PredictionTable table = predictions_.value().table();
    if (table.graphs.empty()) return;
    const Activity activity(context_, "fitting the baseline",
                            [&] { checkpoints_->stop_if_asked(); });
    const auto split = [&](Index fold) {
      return settings_.folds > 0 ? clean_split(static_cast<int>(fold)) : clean_split();
    };
    // Only the root is here, so the scan must not ask the other ranks whether to stop.
    const GraphScan alone(context_, data_.set(), plan_.batching.readers, [] { heartbeat(); });
    report_.baselines = measure_baselines(alone, data_.targets(), settings_.task, split,
                                          std::max<Index>(1, settings_.folds), table);
  }

  void save_model(const std::filesystem::path& file, const Split& split,
                  Standardisation standardisation) {
    NetworkConfig kept = settings_;
    const LookUpTables tables = adopt_tables(kept.data, data_.set());
    // For later files the closing offset is only a hint, which their own labels overrule.
    std::optional<bool> closing_offset;
    if (auto* offsets = std::get_if<ByOffsets>(&kept.data.layout))
      closing_offset = std::exchange(offsets->is_closed, std::nullopt);
    write_model(
        file,
        {model_settings_to_yaml(kept), settings_.architecture.features, data_.targets().outputs,
         task_.criteria().convert_head(runner().layout().unpack(runner().get_parameters()),
                                       Criteria::Units::stored),
         std::move(standardisation), closing_offset, settings_.architecture.graph_features,
         seen_after(settings_, data_.set(), split, contents_.checksums()),
         find_stored_inputs(data_.set(), data_.used())},
        tables);
  }

  void save_predictions(RunFolder& folder) {
    const PredictionTable table = predictions_.value().table();
    report_.tests = report_on(data_.targets(), settings_.task, table);
    if (std::ranges::none_of(report_.tests, [](const auto& test) { return test.has_value(); }))
      return folder.leave_out(RunFile::predictions);
    write_output(folder[RunFile::predictions], [&](const std::filesystem::path& temporary) {
      const auto file =
          PredictionsFile::create(temporary, data_.set(), data_.targets(), table.graphs);
      file->add(table);
      file->close();
    });
  }

  const RunConfig& run_;
  Machine& machine_;
  const Context& context_;
  Checkpoints* checkpoints_ = nullptr;
  LabelledGraphs data_;
  const NetworkSettings settings_;
  Task task_;
  std::vector<Index> tested_;  ///< the graphs of every test, until the predictions take them
  std::vector<Index> seen_;    ///< the graphs that are left out of the test, in order
  Backend& backend_;
  Index result_bytes_;
  std::optional<NetworkTrainer> trainer_;
  MicroBatchPlan plan_;
  GraphScan scan_;
  GraphContents contents_;
  Weights first_weights_;
  std::optional<HeldPredictions> predictions_;
  NetworkReport report_;
};

}  // namespace

Epoch::Validation best_validation(NetworkConfig settings, Machine& machine) {
  return NetworkJob(settings, settings.run, machine).best_validation();
}

Result train_network(const Context& context, const Settings& given,
                     const std::optional<Record>& resumed, const Options& options) {
  NetworkConfig settings = read_network_config(Command::train, given.document, given.assignments);
  if (resumed) recall_one_hot_values(settings, *resumed);
  RunFolder folder(context, settings.run.output,
                   {RunFile::model, RunFile::split, RunFile::predictions}, options);
  Checkpoints checkpoints(context, edge_conv_traits(), folder, settings.run, options.resume);
  for (const auto& file : folder.files_at_stake()) check_not_an_input(settings, file);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    NetworkJob job(settings, settings.run, machine, resumed.has_value(),
                   [&] { checkpoints.stop_if_asked(); });
    if (options.dry_run) {
      job.check_all_graphs();
      return {.summary = job.describe()};
    }
    context.log().write(job.describe());
    if (auto finished = job.begin(checkpoints)) return *finished;
    return supervise(checkpoints, [&]() -> Result {
      const NetworkReport& report = job.run(folder);
      checkpoints.record_success(report.to_json(machine.times()), report.figures());
      return {report.metrics(), fmt::format("{}model: {}\n", report.to_text(),
                                            folder.in_the_end(RunFile::model).string())};
    });
  });
}

}  // namespace edgestep
