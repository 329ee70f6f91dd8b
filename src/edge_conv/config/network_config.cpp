#include "edge_conv/config/network_config.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "edge_conv/config/chosen_network.h"
#include "edge_conv/config/feature_keys.h"
#include "edge_conv/config/first_model.h"
#include "edge_conv/config/graph_set_keys.h"
#include "edge_conv/config/model_keys.h"
#include "edge_conv/config/output_keys.h"
#include "edge_conv/config/task_keys.h"
#include "edge_conv/files/model_file.h"

namespace edgestep {
namespace {

using namespace codec;

constexpr double ranger_epsilon = 1e-5;

Codec<std::optional<Scaling>> scaling() {
  using Choice = std::optional<Scaling>;
  return {"true, false or geometric",
          [](const Value& value) -> std::optional<Choice> {
            if (lower_case(value.text) == "geometric") return Choice(Scaling::geometric);
            const std::optional<bool> is_on = flag().parse(value);
            if (!is_on) return std::nullopt;
            return std::make_optional(*is_on ? Choice(Scaling::by_feature) : Choice());
          },
          [](const Choice& chosen) {
            return chosen == Scaling::geometric ? scalar("geometric")
                                                : flag().format(chosen.has_value());
          }};
}

void add_augmentation(Schema& schema, NetworkConfig& config) {
  Augmentation& augment = config.training.augmentation;
  schema.add("train.augment.subset", augment.subset, or_unset(positive(1e9)),
             "Trains on this many random nodes of each graph or, below 1, on this share.");
  schema.add("train.augment.rotate", augment.rotate, or_absent(integer(0, 2)),
             "Turns the coordinates about this axis, by any angle. For a plane, it is 2.");
  schema.add(
      "train.augment.invariant", config.invariant_columns,
      or_empty(list_of(text(""), "a list of names")),
      "Features or targets that look like vectors, but are right not to turn with the points.");
  schema.add("train.augment.scale", augment.scale, list_of(positive(1e6), "two numbers above 0"),
             "Multiplies each coordinate by a factor between these.");
  schema.add("train.augment.shift", augment.shift, non_negative(),
             "Moves the graph by up to this along each axis.");
  schema.add("train.augment.jitter", augment.jitter, non_negative(),
             "The standard deviation of noise on each point.");
}

void check_augmentation(const Schema& schema, const Augmentation& augment, Index k) {
  schema.needs("train.augment", augment.subset > 0 || augment.moves_points(), k > 0, "graph.k");
  if (augment.subset > 1 && augment.subset != std::floor(augment.subset)) {
    schema.reject("train.augment.subset", "must be a whole number of nodes, or a share below 1");
  }
  if (!augment.scale.empty() &&
      (augment.scale.size() != 2 || augment.scale[0] > augment.scale[1])) {
    schema.reject("train.augment.scale",
                  "must be the least factor and the greatest, as [0.8, 1.25]");
  }
}

void add_training(Schema& schema, NetworkConfig& config) {
  NetworkTraining& training = config.training;
  schema.add("train.epochs", training.epochs, integer(0),
             "The passes over the training set. With 0, the model is only evaluated and written.");
  schema.add("train.graphs_per_epoch", training.graphs_per_epoch, or_unset(integer(1)),
             "Ends an epoch, and validates, after this many graphs. The next epoch goes on with "
             "the same shuffle.");
  schema.add("train.batch_size", training.batch_size, integer(1),
             "Graphs per update. Only with batch norm does it set the memory.");
  schema.add("train.optimiser", training.optimiser.kind,
             choice<OptimiserKind>({{"adam", OptimiserKind::adam},
                                    {"adamw", OptimiserKind::adamw},
                                    {"sgd", OptimiserKind::sgd},
                                    {"ranger", OptimiserKind::ranger}}),
             "The optimiser, as PyTorch defines it. ranger is weaver's RAdam with Lookahead.");
  schema.add("train.learning_rate", training.learning_rate, positive(1e6),
             "The learning rate of the first epoch.");
  schema.add("train.head_rate", training.head_rate, positive(1e6),
             "The head's learning rate, as a multiple of the other layers'.");
  schema.add("train.epsilon", training.optimiser.epsilon, positive(1),
             "The ε of adam, adamw and ranger. For ranger, the default is 1e-5.");
  schema.add(
      "train.weight_decay", training.optimiser.weight_decay, non_negative(),
      "The weight decay. adamw and ranger decouple it, and the others add it to the gradient.");
  schema.add("train.momentum", training.optimiser.momentum, fraction(), "The momentum of SGD.");
  training.schedule.add_keys(schema);
  add_loss_keys(schema, config);
  add_augmentation(schema, config);
  schema.add("train.patience", training.patience, or_unset(integer(1)),
             "Stops after this many epochs without a lower validation loss.");
  schema.add("train.seed", training.seed, seed(),
             "Decides the first weights, the order of the graphs, dropout and augmentation.");
}

void add_weights(Schema& schema, WeightsSource& weights) {
  schema
      .add("model.weights.file", weights.file, path(),
           "The first weights: a state dictionary as npz or safetensors, or a model.h5.")
      .members = {{"model.weights", "a path", "", "Short for model.weights.file."}};
  schema.add("model.weights.layout", weights.layout,
             choice<WeightsLayout>({{"edgestep", WeightsLayout::edgestep},
                                    {"dgcnn", WeightsLayout::dgcnn},
                                    {"weaver", WeightsLayout::weaver},
                                    {"pyg", WeightsLayout::pyg},
                                    {"graphnet", WeightsLayout::graphnet}}),
             "Whose names, shapes and order of columns they have.");
  schema.add("model.weights.head", weights.has_new_head,
             choice<bool>({{"kept", false}, {"new", true}}),
             "With new, the head and its last map start afresh, for fine-tuning.");
  schema.add("model.weights.settings", weights.brings_settings,
             choice<bool>({{"kept", true}, {"new", false}}),
             "A model.h5 brings its network, its scaling and its outputs. With new, it gives only "
             "its weights.");
}

void add_resources(Schema& schema, RunConfig& run) {
  add_resources(schema, run,
                "Makes micro-batches small enough for the job to fit in this much of its device.");
}

/// `knn` takes a file that was written for `train`, and needs less of it.
Schema training_schema(NetworkConfig& config, Command command) {
  Schema schema;
  add_format_version(schema);
  schema.add("data.files", config.data.files, list_of(path(), "a list of paths or patterns"),
             "The HDF5, npz, Parquet or SQLite files, or folders of Parquet. All have one layout.");
  schema.add("data.tu", config.data.tu, path(),
             "A folder in the TU text format, in place of files.");
  add_input_mapping(schema, config.data);
  schema.add("data.check", config.check,
             choice<DataCheck>({{"auto", DataCheck::automatic},
                                {"first", DataCheck::first},
                                {"as_read", DataCheck::as_read}}),
             "Whether every graph is read once before training, or checked as it is read. With "
             "auto, a set of up to 128 MiB is checked first.");
  schema.add("data.standardise", config.standardise, scaling(),
             "With true, each feature gets mean 0 and deviation 1 over the training set's nodes. "
             "geometric measures a sample, and keeps the graphs' shapes.");
  schema.add("data.standardise_targets", config.task.standardises_targets, flag(),
             "Centres and scales the targets while training. Predictions are in their own units.");
  add_sample_weights(schema, config.data);
  add_split(schema, config);
  add_wiring(schema, config.data);
  add_model_kind(schema, edge_conv_traits()).required = command == Command::train;
  add_architecture(schema, config.model);
  add_weights(schema, config.weights);
  add_training(schema, config);
  schema.add("evaluate.folds", config.folds, or_unset(integer(2)),
             "Cross-validates in this many stratified folds.");
  schema.add("evaluate.refit", config.refit, flag(),
             "After the folds, trains the saved model on all the graphs. Otherwise the last fold's "
             "is saved.");
  add_measures(schema, config.task);
  schema.add("evaluate.weighted", config.task.weighs_test, flag(),
             "Whether data.sample_weights also weighs the test's metrics.");
  add_run_folder(schema, config.run).required = command == Command::train;
  add_resources(schema, config.run);
  add_checkpoints(schema, config.run);
  return schema;
}

Schema mapping_schema(NetworkConfig& config) {
  Schema schema;
  add_input_mapping(schema, config.data);
  add_wiring(schema, config.data);
  return schema;
}

Schema model_schema(NetworkConfig& config) {
  Schema schema = mapping_schema(config);
  add_model_kind(schema, edge_conv_traits());
  add_architecture(schema, config.model);
  return schema;
}

Schema predict_schema(NetworkConfig& config) {
  Schema schema = mapping_schema(config);
  add_measures(schema, config.task);
  add_resources(schema, config.run);
  return schema;
}

void check_data(const Schema& schema, const GraphSetSource& data, Command command) {
  if (data.files.empty() == data.tu.empty()) {
    schema.reject("data.files", data.tu.empty()
                                    ? "is missing; name the files, or a folder in data.tu"
                                    : "cannot be used with data.tu; keep one");
  }
  check_input_mapping(schema, data);
  if (command == Command::knn && data.k == 0)
    schema.reject("graph.k", "is missing; knn needs the number of neighbours");
  for (const char* key : {"data.select", "data.select_nodes", "data.max_nodes"}) {
    if (command == Command::knn && schema.was_given(key))
      schema.reject(
          key, "cannot be used by knn, whose edges number all the input's nodes; set it to null");
  }
  if (!data.tu.empty()) return;
  if (!data.has(tag::node_features))
    schema.reject("data.features", "is missing; list the datasets that describe the nodes");
  if (command == Command::train && !data.has_labels() && !data.has_targets()) {
    schema.reject("data.labels",
                  "needs a dataset, or per_file: true; numbers to predict go in data.targets");
  }
}

/// A key that would have no effect is a mistake, unless it has its default, as in a run's record.
void check_unused(const Schema& schema, const NetworkConfig& config) {
  const NetworkConfig defaults;
  schema.needs("train.momentum", config.training.optimiser.momentum != 0,
               config.training.optimiser.kind == OptimiserKind::sgd, "train.optimiser: sgd");
  schema.needs("train.epsilon",
               config.training.optimiser.epsilon != defaults.training.optimiser.epsilon,
               config.training.optimiser.kind != OptimiserKind::sgd,
               "train.optimiser: adam, adamw or ranger");
  config.training.schedule.check(schema, config.training.learning_rate);
  schema.needs("evaluate.refit", !config.refit, config.folds > 0, "evaluate.folds");
  if (config.weights.file.empty() &&
      (config.weights.has_new_head || !config.weights.brings_settings ||
       config.weights.layout != defaults.weights.layout))
    schema.reject("model.weights", "needs a file");
}

void check_network(const Schema& schema, const NetworkConfig& config) {
  check_architecture(schema, config.model, config.data);
  check_augmentation(schema, config.training.augmentation, config.data.k);
  if (config.model.head.batch_norm && config.data.truth_level == Level::graph &&
      config.training.batch_size == 1) {
    schema.reject("train.batch_size",
                  "must be at least 2, for model.head.batch_norm to have statistics");
  }
  check_unused(schema, config);
}

/// `knn` reads nothing but the coordinates.
void drop_task(GraphSetSource& data) {
  if (std::exchange(data.truth_level, Level::graph) == Level::node) {
    data.unnamed_output = {};
    data.named_outputs.clear();
  }
  data.set(tag::node_targets, {});
  data.set(tag::sample_weights, {});
  data.keep = {};
}

void follow_first_model(Schema& schema, const Settings& given, NetworkConfig& config) {
  const StoredModel& model = *config.first_model;
  NetworkConfig stored = read_model_settings(model, model.file);
  schema.read({}, settings_from_first_model(schema, given, config, model_schema(stored).write()));
  config.standardise.reset();
}

}  // namespace

const ModelTraits& edge_conv_traits() {
  static const ModelTraits traits{
      .kind = "edge_conv",
      .tuning_space =
          "{model.pooling: [mean, max, [mean, max]], train.batch_size: [16, 32, 64],"
          " train.learning_rate: [0.001, 0.002, 0.005, 0.01, 0.02],"
          " train.weight_decay: [0, 0.0001, 0.001]}",
      .neutral_keys = {"data.files", "data.tu", "data.check", "data.keep", "data.split.train",
                       "data.split.validation", "data.split.test", "model.weights",
                       "evaluate.efficiencies", "train.augment.invariant", "data.unpadded",
                       "data.row_by_row"}};
  return traits;
}

NetworkConfig read_network_config(Command command, const Value& document,
                                  const std::vector<Value>& assignments) {
  NetworkConfig config;
  Schema schema = training_schema(config, command);
  schema.read(document, assignments);
  config.weights.states_last_activation =
      schema.was_given("model.plain_last") || schema.was_given("model.activate");
  if (command == Command::train && is_model(config.weights.file)) {
    config.first_model = std::make_shared<StoredModel>(read_model(config.weights.file));
    if (config.weights.brings_settings) follow_first_model(schema, {document, assignments}, config);
  }
  OptimiserSettings& optimiser = config.training.optimiser;
  if (optimiser.kind == OptimiserKind::ranger && !schema.was_given("train.epsilon"))
    optimiser.epsilon = ranger_epsilon;
  GraphSetSource& data = config.data;
  if (config.weights.layout == WeightsLayout::weaver && !schema.was_given("graph.pad"))
    config.model.pad = data.k > 0;
  if (command == Command::knn && !data.has(tag::node_features)) {
    data.set(tag::node_features, data.list(tag::coordinates));
    data.set(tag::coordinates, {});
  }
  settle_split(schema, config);
  check_data(schema, data, command);
  config.is_chosen =
      command == Command::train && !schema.was_given("model.widths") && config.weights.file.empty();
  config.given_keys = schema.given_keys();
  // The data is not open yet. Whatever suits the choice for a small set suits the others too.
  NetworkConfig with_choice = config;
  assign(with_choice, choose_network(config, {.training_graphs = 1}));
  check_network(schema, with_choice);
  settle_task(schema, config);
  if (command == Command::knn) drop_task(data);
  return config;
}

void assign(NetworkConfig& config, const std::vector<Value>& assignments) {
  training_schema(config, Command::knn).read({}, assignments);  // `knn` requires no key.
}

NetworkConfig parse_network_config(const Value& document, const std::vector<Value>& assignments) {
  NetworkConfig config;
  training_schema(config, Command::train).read(document, assignments);
  return config;
}

std::string to_yaml(NetworkConfig config) {
  if (const StoredModel* model = config.settings_model();
      model && !model->standardisation.mean.empty())
    config.standardise = Scaling::by_feature;
  if (config.split.is_by_files()) config.data.files.clear();
  return to_yaml(training_schema(config, Command::train).write()) + '\n';
}

std::string model_settings_to_yaml(NetworkConfig config) {
  return to_yaml(model_schema(config).write()) + '\n';
}

NetworkConfig read_model_settings(const StoredModel& model, const std::filesystem::path& tables) {
  NetworkConfig config;
  Schema schema = model_schema(config);
  schema.read(parse_yaml(model.settings, model.file), {});
  check_architecture(schema, config.model, config.data);
  check_stored_outputs(schema, config.data, model.outputs);
  // The model holds its tables, whatever it is called by now.
  for (FeatureSource& column : config.data.columns) {
    if (!column.file.empty()) column.file = tables;
  }
  return config;
}

NetworkConfig adapt_model_settings(NetworkConfig model, const std::vector<Value>& assignments) {
  // A layout that is named replaces the model's, whichever kind that was.
  for (const char* key : {"data.offsets", "data.graph_ids", "data.counts", "data.mask"}) {
    if (std::ranges::count(assignments, key, &Value::key) > 0) model.data.layout = {};
  }
  NetworkConfig config{.model = model.model};
  Schema schema = predict_schema(config);
  const Value stored = mapping_schema(model).write();
  schema.read(as_parsed(stored, "the model's settings"), assignments);
  check_order_of_columns(schema, stored);
  if (config.data.truth_level != model.data.truth_level)
    schema.reject("data.per_node", "cannot differ from what the model was trained for");
  check_input_mapping(schema, config.data);
  if (config.model.dynamic && config.data.k == 0) {
    schema.reject("graph.k", "is missing, but this model finds its own neighbours");
  }
  return config;
}

std::vector<KeyReference> network_keys(Command command) {
  NetworkConfig defaults;
  return (command == Command::predict ? predict_schema(defaults)
                                      : training_schema(defaults, command))
      .reference();
}

}  // namespace edgestep
