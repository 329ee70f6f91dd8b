#include "edge_conv/deployment/trained_model.h"

#include <fmt/format.h>

#include "backend/device.h"
#include "data/graph_sets/stored/columns.h"
#include "edge_conv/config/network_settings.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/network/edge_conv.h"

namespace edgestep {
namespace {

/// Names the columns of a model that did not keep their names. An entry of its settings may give
/// several columns, and then only their places are known.
std::vector<std::string> name_by_settings(const std::vector<FeatureSource>& entries,
                                          Index columns) {
  std::vector<std::string> names(columns);
  for (Index i = 0; i < columns; ++i) {
    names[i] = std::ssize(entries) != columns ? fmt::format("column_{}", i)
               : entries[i].formula           ? entries[i].formula.value().text()
                                              : entries[i].values.dataset;
  }
  return names;
}

}  // namespace

const StoredInputs& TrainedModel::stored_inputs() const {
  if (!inputs.datasets.empty()) return inputs;
  throw InputError(fmt::format(
      "{} was written before models kept the shapes of their datasets; to write it again with "
      "them, run its training with --set model.weights={} --set train.epochs=0 and a new "
      "run.output",
      file.string(), file.string()));
}

TrainedModel::TrainedModel(const StoredModel& stored)
    : file(stored.file),
      yaml(stored.settings),
      standardisation(stored.standardisation),
      weights(stored.weights),
      outputs(stored.outputs),
      prediction_names(outputs.prediction_names()) {
  const NetworkConfig config = read_model_settings(stored, stored.file);
  const GraphSetSource& data = source = config.data;
  for (FeatureSource& column : source.columns) {
    const auto found = stored.tables.find(column.values.dataset);
    if (!column.file.empty() && found != stored.tables.end()) column.table = found->second;
  }
  inputs = stored.inputs.value_or(StoredInputs{
      .features = name_by_settings(data.list(tag::node_features), stored.features),
      .graph_features = name_by_settings(data.list(tag::graph_features), stored.graph_features)});
  if (data.k > 0 && !data.has(tag::coordinates))
    coordinate_columns = resolve(data.coordinates, stored.features);
  const NetworkSettings settings =
      resolve_settings(config, {data, stored.outputs, stored.features, stored.graph_features,
                                std::max<Index>(1, std::ssize(coordinate_columns))});
  architecture = settings.architecture;
  if (const auto found = weights.find(edgestep::bias_per_node); found != weights.end())
    bias_per_node = found->second.values;
  auto made = std::make_shared<Criteria>(stored.outputs, settings.task);
  made->adopt_head(weights);
  criteria = std::move(made);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  MemoryPlan plan;
  parameters =
      EdgeConv(*backend, plan, architecture, {1, 1, 1}, false).layout().pack(weights, stored.file);
}

}  // namespace edgestep
