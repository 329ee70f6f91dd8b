#include "edge_conv/jobs/training_setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edge_conv/files/weights_file.h"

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

ClassifierTraining adapt_training(const Context& context, const ClassifierConfig& config,
                                  const LabelledGraphs& data) {
  const StoredGraphs& set = data.set();
  ClassifierTraining training = config.training;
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
  const bool has_direction = config.task.regression_loss() == RegressionLoss::Kind::direction;
  if (augmentation.rotate && has_direction)
    context.warn(
        "train.augment.rotate turns the points, but not the direction that is their target");
  warn_of_subsets(context, augmentation, data);
  return training;
}

Weights first_weights(const Context& context, const ClassifierConfig& config,
                      const ParameterLayout& layout, Task& task) {
  Weights weights = layout.initial_weights(config.training.seed);
  const WeightsSource& source = config.weights;
  if (source.file.empty()) return weights;
  weights =
      adapt_weights(context, read_weights(source.file), source, config.model, layout, weights);
  if (!source.has_new_head) task.adopt_head(weights);
  return layout.unpack(layout.pack(weights, source.file));
}

LookUpTables adopt_tables(GraphSetSource& data, const StoredGraphs& set) {
  LookUpTables tables;
  const std::vector<const Feature*> features = set.all_columns();
  const std::vector<FeatureSource*> sources = data.all_columns();
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (sources[i]->file.empty()) continue;
    std::string& name = sources[i]->values.dataset;
    name = fmt::format("tables/{}/{}", i, name.substr(name.rfind('/') + 1));
    sources[i]->file = "model.h5";
    tables[name] = &features[i]->own_table();
  }
  return tables;
}

}  // namespace edgestep
