#pragma once

#include <set>

#include "data/graph_sets/stored/source.h"
#include "edge_conv/files/weights_layout.h"
#include "edge_conv/tasks/task_settings.h"
#include "edge_conv/train/network_trainer.h"
#include "run/config/run_config.h"

namespace edgestep {

/// The sets are given by shares, by a file, or by their own files. With none, the default depends
/// on whether there are folds.
struct SplitSource {
  std::optional<Shares> shares;
  std::filesystem::path file;
  /// The files or patterns of the training, validation and test sets. Together they are data.files.
  std::array<std::vector<std::filesystem::path>, 3> files;

  bool is_by_files() const {
    return std::ranges::any_of(files, [](const auto& paths) { return !paths.empty(); });
  }
};

/// When the graphs' values are checked: all before training, or each as it is read.
enum class DataCheck { automatic, first, as_read };

/// How the features are standardised: each by itself, over the whole training set, or from a sample
/// and so that the graphs keep their shapes.
enum class Scaling { by_feature, geometric };

struct StoredModel;

/// What the user asked for, with the defaults that do not depend on the data.
struct NetworkConfig {
  GraphSetSource data;
  DataCheck check = DataCheck::automatic;
  std::optional<Scaling> standardise;  ///< by the training set, and not as the first model does
  SplitSource split;
  std::uint64_t split_seed = 0;
  EdgeConvSettings model;
  WeightsSource weights;
  std::shared_ptr<const StoredModel> first_model;  ///< if the weights' file is a model.h5
  TaskSettings task;
  NetworkTraining training;
  std::vector<std::string> invariant_columns;  ///< they look like vectors, but must not be turned
  Index folds = 0;                             ///< 0 for no cross-validation
  bool refit = true;
  RunConfig run;
  bool is_chosen = false;  ///< whether edgestep chooses the network, for want of the user's own
  std::set<std::string> given_keys;  ///< the keys that the user has set, which no choice changes

  /// The first model if it brings its settings, and otherwise null.
  const StoredModel* settings_model() const {
    return weights.brings_settings ? first_model.get() : nullptr;
  }
};

const ModelTraits& edge_conv_traits();

/// For `train` and `knn`. Checks the whole configuration. The only file that it opens is a model.h5
/// in model.weights, which completes the settings.
NetworkConfig read_network_config(Command command, const Value& document,
                                  const std::vector<Value>& assignments);

/// Sets keys of `train`, and checks nothing but each value by itself.
void assign(NetworkConfig& config, const std::vector<Value>& assignments);

/// Only reads the keys of `train`. It neither completes them nor checks them against one another.
NetworkConfig parse_network_config(const Value& document, const std::vector<Value>& assignments);

/// Every setting, as a file for `edgestep train`.
std::string to_yaml(NetworkConfig config);

/// The settings that a model keeps: its input mapping and its architecture.
std::string model_settings_to_yaml(NetworkConfig config);
/// Reads them from a model. The look-up tables that it holds are then named as lying in `tables`.
NetworkConfig read_model_settings(const StoredModel& model, const std::filesystem::path& tables);

/// For `predict`: a model's settings, changed by the assignments.
NetworkConfig adapt_model_settings(NetworkConfig model, const std::vector<Value>& assignments);

std::vector<KeyReference> network_keys(Command command);

}  // namespace edgestep
