#include "edge_conv/jobs/training_setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edge_conv/files/weights_file.h"
#include "edge_conv/jobs/vector_checks.h"

namespace edgestep {
namespace {

/// A node's nearest neighbours lie closer in a whole graph than in a sparse sample of it.
void warn_of_subsets(const Context& context, const Augmentation& augmentation,
                     const LabelledGraphs& data) {
  if (augmentation.subset == 0) return;
  Index nodes = 0;
  Index kept = 0;
  for (const Index graph : data.used()) {
    nodes += data.set().nodes(graph);
    kept += augmentation.kept_nodes(data.set().nodes(graph));
  }
  if (10 * kept >= 9 * nodes) return;
  const Index usual = augmentation.subset < 1 ? divide_up(kept, data.used().size)
                                              : static_cast<Index>(augmentation.subset);
  context.warn(
      "train.augment.subset trains on {}% of the nodes, but validation, the test and predictions "
      "get "
      "whole graphs, on which the model may do much worse; to cut graphs alike everywhere, set "
      "data.max_nodes to {{count: {}, by: random}}{}",
      100 * kept / nodes, usual,
      augmentation.subset == 1 ? ". A subset of 1 is one node, not all of them" : "");
}

}  // namespace

void recall_one_hot_values(NetworkConfig& config, const Record& resumed) {
  if (find_setting(resumed.settings, {}, "data.features") == nullptr) return;
  const std::vector<FeatureSource> found =
      parse_network_config(resumed.settings, {}).data.list(tag::node_features);
  std::vector<FeatureSource> features = config.data.list(tag::node_features);
  for (std::size_t i = 0; i < std::min(found.size(), features.size()); ++i) {
    std::optional<std::vector<double>>& values = features[i].one_hot;
    if (values && values->empty() && found[i].one_hot) values = found[i].one_hot;
  }
  config.data.set(tag::node_features, features);
}

void check_new_training(const NetworkConfig& config, const LabelledGraphs& data) {
  if (config.model.plain_last && config.settings_model() == nullptr &&
      std::ranges::any_of(config.model.layers, &EdgeNetwork::is_dgl)) {
    throw InputError(
        "model.plain_last is for edge networks, and would strip the only activation from each "
        "layer that is a plain number in model.widths; remove the key, or write such a layer as a "
        "list of widths");
  }
  check_vectors(config, data);
}

void warn_of_augmentation(const Context& context, const Augmentation& augmentation,
                          const LabelledGraphs& data) {
  if (augmentation.moves_points() && augmentation.feature_columns.empty()) {
    context.warn(
        "graph.coordinates are not features, so train.augment moves the neighbours' search alone");
  }
  warn_of_subsets(context, augmentation, data);
}

Weights first_weights(const Context& context, const NetworkConfig& config,
                      const ParameterLayout& layout, Task& task, bool is_resumed) {
  Weights fresh = layout.initial_weights(config.training.seed);
  const WeightsSource& source = config.weights;
  if (source.file.empty()) return fresh;
  Weights weights = config.first_model ? config.first_model->weights : read_weights(source.file);
  if (!config.first_model && !is_resumed) refuse_doubtful_weights(weights, source, config.model);
  if (const StoredModel* model = config.settings_model()) {
    const Index graph_features = task.targets().set->mapping().graph_feature_count;
    if (!model->standardisation.mean.empty() && graph_features != model->graph_features) {
      throw InputError(fmt::format(
          "{} standardises {} of each graph, but data.graph_features gives {}; to take "
          "only its weights, set model.weights.settings to new",
          source.file.string(), count_of(model->graph_features, "feature"), graph_features));
    }
    if (!source.has_new_head)
      match_outputs(weights, source, model->outputs.head_names(), task.outputs().head_names());
  }
  weights = adapt_weights(context, std::move(weights), source, layout, fresh);
  if (!source.has_new_head) task.criteria().adopt_head(weights);
  return layout.unpack(layout.pack(weights, source.file));
}

LookUpTables adopt_tables(GraphSetSource& data, const StoredGraphs& set) {
  LookUpTables tables;
  data.columns.clear();
  for (const Feature* feature : set.all_columns()) {
    FeatureSource& column = data.columns.emplace_back(feature->source());
    if (column.file.empty()) continue;
    std::string& name = column.values.dataset;
    name = fmt::format("tables/{}/{}", data.columns.size() - 1, name.substr(name.rfind('/') + 1));
    column.file = "model.h5";
    tables[name] = &feature->own_table();
  }
  return tables;
}

}  // namespace edgestep
