#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/fingerprint.h"
#include "base/text.h"
#include "data/graph_sets/shuffle.h"
#include "data/splits/split_file.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/files/weights_file.h"
#include "edge_conv/jobs/classifier_report.h"
#include "edge_conv/jobs/graph_contents.h"
#include "edge_conv/jobs/jobs.h"
#include "formats/output_file.h"
#include "run/run_folder.h"
#include "run/training/training_progress.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// Renames the look-up tables that have files of their own to datasets of the model's file.
LookUpTables adopt_tables(GraphSetSource& data, const std::vector<Feature>& features) {
  LookUpTables tables;
  for (std::size_t i = 0; i < features.size(); ++i) {
    FeatureSource& feature =
        i < data.features.size() ? data.features[i] : data.coordinates.array.value();
    if (feature.file.empty()) continue;
    std::string& name = feature.values.dataset;
    name = fmt::format("tables/{}/{}", i, name.substr(name.rfind('/') + 1));
    feature.file = "model.h5";
    tables[name] = &features[i].own_table();
  }
  return tables;
}

/// Spares a resumed run the pass over the nodes that found them.
void recall_one_hot_values(GraphSetSource& data, const Checkpoints& checkpoints) {
  const auto seeks = [](const FeatureSource& feature) {
    return feature.one_hot && feature.one_hot->empty();
  };
  if (std::ranges::none_of(data.features, seeks)) return;
  const std::optional<std::string> settings = checkpoints.earlier_settings();
  if (!settings) return;
  const Value earlier = parse_yaml(*settings, "the earlier settings");
  const Value* kind = find_setting(earlier, {}, "model.kind");
  if (kind == nullptr || kind->text != edge_conv_traits().kind) return;
  const std::vector<FeatureSource> found =
      read_classifier_config(Command::train, earlier, {}).data.features;
  for (std::size_t i = 0; i < std::min(found.size(), data.features.size()); ++i) {
    if (seeks(data.features[i]) && found[i].one_hot) data.features[i].one_hot = found[i].one_hot;
  }
}

std::map<std::string, Index> sizes_of(const Split& split) {
  return {{"train", std::ssize(split.train)},
          {"validation", std::ssize(split.validation)},
          {"test", std::ssize(split.test)}};
}

/// Tells the augmentation which features are coordinates.
ClassifierTraining adapt_training(const Context& context, ClassifierTraining training,
                                  const StoredGraphs& set) {
  Augmentation& augmentation = training.augmentation;
  augmentation.feature_columns = set.coordinate_columns();
  const Index coordinates = set.coordinate_count();
  if (augmentation.rotate && coordinates < (augmentation.rotate == 2 ? 2 : 3)) {
    throw InputError(fmt::format(
        "train.augment.rotate turns the two axes other than {}, but graph.coordinates has {}; "
        "to turn a plane, set it to 2",
        *augmentation.rotate, count_of(coordinates, "column")));
  }
  if (augmentation.moves_points() && augmentation.feature_columns.empty()) {
    context.warn(
        "graph.coordinates are not features, so train.augment moves the neighbours' search alone");
  }
  return training;
}

class ClassifierJob {
 public:
  /// Opens the data and plans the memory. What the data decides is filled in in `config`.
  ClassifierJob(ClassifierConfig& config, Machine& machine,
                std::function<void()> stop_if_asked = {})
      : config_(config),
        machine_(machine),
        context_(machine.context()),
        data_(context_, config),
        backend_(machine.device_for(
            {estimate_seconds(data_.set(), config.model,
                              2.0 * static_cast<double>(std::max<Index>(1, config.training.epochs) *
                                                        (1 + config.folds)))},
            {Operations::layers, Operations::optimisers})),
        architecture_{config.model, wiring_of(data_.set()), data_.set().feature_count(),
                      task().outputs()},
        training_(adapt_training(context_, config.training, data_.set())),
        plan_(context_, backend_, config.run,
              {data_.set(), data_.used(), architecture_.wiring, config.training.batch_size,
               config.run.memory_limit,
               [&](MemoryPlan& plan, const MicroBatching& batching) { reserve(plan, batching); },
               config.model.has_batch_norm(), training_.augmentation,
               Shuffle(data_.set()).cache_bytes(), config.model.layers_with_products()}),
        contents_(config, data_,
                  {context_, data_.set(), plan_.batching.readers, std::move(stop_if_asked)}),
        report_{edgestep::describe(backend_), task()} {
    plan_.prepare_reading(data_.set(), machine);
    config.check = GraphContents::resolve(config.check, data_);
    config.data = data_.set().resolved();
    task().resolve(config.data);
    const ParameterLayout& layout = classifier().layout();
    first_parameters_ =
        layout.pack(config.weights.empty() ? layout.initial_weights(config.training.seed)
                                           : read_weights(config.weights),
                    config.weights);
  }

  std::string describe() {
    return fmt::format("{}model: {}\n{}", data_.describe(),
                       count_of(classifier().layout().parameter_count(), "parameter"),
                       plan_.describe(backend_));
  }

  /// In place of begin() and run(), for a dry run.
  void check_all_graphs() { contents_.read_all(); }

  /// Returns the result if the run has finished already.
  std::optional<Result> begin(Checkpoints& checkpoints) {
    checkpoints_ = &checkpoints;
    const StageRange range(backend_, Stage::read);
    RunIdentity identity{to_yaml(config_), data_.fingerprints()};
    identity.fingerprints.merge(contents_.fingerprints());
    Fingerprint first;
    for (const auto& named : classifier().layout().unpack(first_parameters_))
      first.add(named.second.values);
    identity.fingerprints["first weights"] = first.value();
    std::optional<Result> finished =
        checkpoints.begin(std::move(identity), backend_, memory_use(plan_.memory, backend_),
                          contents_.costly_fingerprints());
    if (!finished) contents_.start(checkpoints.saved_state(checkpoints.first_training()));
    classifier().confirm_in(contents_.checksums());
    return finished;
  }

  /// In place of begin() and run(). It reads no test graph, and writes nothing.
  double lowest_validation_loss() {
    const Split split = data_.split();
    if (split.validation.empty())
      throw InputError("tune needs a validation set; give it a share in data.split");
    plan_.memory.allocate(backend_);
    double lowest = INFINITY;
    trainer_.value().fit({split, first_parameters_,
                          config_.standardise ? contents_.standardise_alone() : Standardisation()},
                         [&](const Epoch& epoch) {
                           lowest =
                               epoch.validation ? std::min(lowest, epoch.validation->loss) : lowest;
                         },
                         {.pause = [&](Pause) { context_.stop_if_asked(); }});
    return lowest;
  }

  const ClassifierReport& run(RunFolder& folder) {
    Split split = data_.split();
    plan_.memory.allocate(backend_);
    const View<const Index> used = data_.used();
    tested_ = config_.folds > 0 ? std::vector(used.begin(), used.end()) : split.test;
    predictions_.resize(tested_.size() * architecture_.outputs);

    Standardisation standardisation = contents_.standardisation();
    const Index first = checkpoints_->first_training();
    for (int fold = 0; fold < std::min(first, config_.folds); ++fold) {
      report_.folds.push_back({.set_sizes = sizes_of(data_.split(fold))});
    }
    for (auto fold = static_cast<int>(first); fold < config_.folds; ++fold) {
      context_.note("fold {} of {}", fold + 1, config_.folds);
      Split held_out = data_.split(fold);
      const Standardisation& own = contents_.standardisation(fold);
      report_.folds.push_back(fit_and_test(held_out, own));
      if (!config_.refit) std::tie(split, standardisation) = std::tie(held_out, own);
    }
    if (config_.folds > 0 && config_.refit)
      context_.note("training again, on the graphs of all the folds");
    report_.saved = config_.refit ? fit_and_test(split, standardisation) : report_.folds.back();
    // This reads any graph that was trained on only before a resume, and fails if it has changed.
    timed(backend_, Stage::read, [&] { checkpoints_->add_to_record(GraphContents::all_graphs); });

    if (!context_.ranks().is_root()) return report_;
    const StageRange range(backend_, Stage::save);
    save_model(folder[RunFile::model], standardisation);
    write_split(folder[RunFile::split], split, data_.fold_of());
    save_predictions(folder);
    return report_;
  }

 private:
  const Task& task() const { return data_.task(); }
  Classifier& classifier() { return trainer_.value().classifier(); }

  Matrix<float> predictions() {
    return as_matrix(view_of(predictions_), std::ssize(tested_), architecture_.outputs);
  }

  void reserve(MemoryPlan& plan, const MicroBatching& batching) {
    trainer_.emplace(backend_, plan, data_.set(), task(), architecture_, batching, training_);
    plan.count_on_host(data_.set().size() * (Checksums::bytes_per_graph +
                                             result_bytes_per_graph(architecture_.outputs)));
  }

  /// All that is not the trainer's.
  void transfer_results(Archive& archive, TrainingRecord& current) {
    const auto differs = [&](const std::string& name, Index now) {
      Index before = now;
      if (archive.has(name)) archive.transfer_number(name, before);
      return before != now;
    };
    if (differs("micro_batch_nodes", plan_.batching.cut.nodes))
      context_.note("micro-batches differ from the checkpoint's, so rounding will too");
    if (differs("tile_rows", plan_.batching.tile_rows))
      context_.note("tiles differ from the checkpoint's, so rounding will too");
    // The first release did not record it, and had only float32.
    auto precision = archive.is_reading() ? Index{0} : static_cast<Index>(backend_.precision());
    if (archive.has("precision")) archive.transfer_number("precision", precision);
    if (precision != static_cast<Index>(backend_.precision()))
      context_.note("the checkpoint was trained in another precision; going on in {}",
                    name_of(backend_.precision()));
    transfer(archive, "history", current.history);
    if (report_.folds.empty()) return;
    archive.transfer("folds/probabilities", predictions_);
    for (std::size_t i = 0; i < report_.folds.size(); ++i)
      report_.folds[i].transfer(archive, fmt::format("folds/{}", i), task().score_kind().name);
  }

  std::string record_so_far(const TrainingRecord& current) const {
    ClassifierReport so_far = report_;
    (std::ssize(so_far.folds) < config_.folds ? so_far.folds.emplace_back() : so_far.saved) =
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

    TrainingProgress progress(context_, config_.training.epochs, std::ssize(split.train), "graph",
                              task().score_kind());
    progress.resume(record.history);
    const auto observe = [&](const Epoch& epoch) {
      if (epoch.share_done == 1) record.history.push_back(epoch);
      progress.update(epoch);
      checkpoints_->show([&] { return record_so_far(record); });
    };
    record.kept_epoch =
        trainer_.value().fit({split, first_parameters_, standardisation}, observe, interruptions);
    return record;
  }

  TrainingRecord fit_and_test(const Split& split, const Standardisation& standardisation) {
    TrainingRecord record = fit(split, standardisation);
    const Index epochs = std::ssize(record.history);
    if (epochs < config_.training.epochs)
      context_.note("stopped after epoch {}, by train.patience", epochs);
    if (record.kept_epoch < epochs)
      context_.note("kept the model of epoch {}, which had the lowest validation loss",
                    record.kept_epoch);
    if (split.test.empty()) return record;

    PassProgress progress(context_, "testing", std::ssize(split.test), "graph");
    double score = 0;
    classifier().predict(view_of(split.test), [&](const Predictions& some) {
      for (Index i = 0; i < some.graphs.size; ++i) {
        float* row = predictions().row(
            std::lower_bound(tested_.begin(), tested_.end(), some.graphs[i]) - tested_.begin());
        task().predict(some.outputs_of(i), row);
        score += task().score(some.graphs[i], {row, some.outputs.columns});
      }
      progress.add(some.graphs.size);
      checkpoints_->stop_if_asked();
    });
    record.test_score = score / static_cast<double>(split.test.size());
    return record;
  }

  void save_model(const std::filesystem::path& file, Standardisation standardisation) {
    ClassifierConfig kept = config_;
    const LookUpTables tables = adopt_tables(kept.data, data_.set().features());
    // For later files it is a hint, which their own labels overrule.
    const std::optional<bool> closing_offset =
        std::exchange(kept.data.closing_offset, std::nullopt);
    write_model(file,
                {model_settings_to_yaml(kept), architecture_.features, task().to_store(),
                 classifier().layout().unpack(classifier().get_parameters()),
                 std::move(standardisation), closing_offset},
                tables);
  }

  void save_predictions(RunFolder& folder) {
    report_.test = task().measure({view_of(tested_), predictions()});
    if (!report_.test) return folder.leave_out(RunFile::predictions);
    write_output(folder[RunFile::predictions], [&](const std::filesystem::path& temporary) {
      PredictionsFile(temporary).finish(data_.set(), task(), {view_of(tested_), predictions()});
    });
  }

  const ClassifierConfig& config_;
  Machine& machine_;
  const Context& context_;
  Checkpoints* checkpoints_ = nullptr;
  LabelledGraphs data_;
  Backend& backend_;
  Architecture architecture_;
  ClassifierTraining training_;
  std::optional<ClassifierTrainer> trainer_;
  MicroBatchPlan plan_;
  GraphContents contents_;
  std::vector<float> first_parameters_;
  std::vector<Index> tested_;  ///< in any fold
  std::vector<float> predictions_;
  ClassifierReport report_;
};

}  // namespace

double lowest_validation_loss(ClassifierConfig settings, Machine& machine) {
  return ClassifierJob(settings, machine).lowest_validation_loss();
}

Result train_classifier(const Context& context, ClassifierConfig settings, const Options& options) {
  RunFolder folder(context, settings.run.output,
                   {RunFile::model, RunFile::split, RunFile::predictions}, options);
  for (const auto& file : folder.files_at_stake()) check_not_an_input(settings, file);
  Checkpoints checkpoints(context, edge_conv_traits(), folder, settings.run, options.resume);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    recall_one_hot_values(settings.data, checkpoints);
    ClassifierJob job(settings, machine, [&] { checkpoints.stop_if_asked(); });
    if (options.dry_run) {
      job.check_all_graphs();
      return {.summary = job.describe()};
    }
    context.log().write(job.describe());
    if (auto finished = job.begin(checkpoints)) return *finished;
    return supervise(checkpoints, [&]() -> Result {
      const ClassifierReport& report = job.run(folder);
      checkpoints.record_success(report.to_json(machine.times()), report.figures());
      return {report.metrics(),
              fmt::format("{}model: {}\n", report.to_text(), folder[RunFile::model].string())};
    });
  });
}

}  // namespace edgestep
