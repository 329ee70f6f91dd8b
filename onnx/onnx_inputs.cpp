#include "onnx_inputs.h"

#include <nlohmann/json.hpp>

namespace edgestep {

std::string json_list(const std::vector<std::string>& names) {
  return nlohmann::json(names).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

OnnxInputs::OnnxInputs(OnnxGraph& graph, const TrainedModel& model, const RawProgram* program)
    : graph_(graph) {
  program != nullptr ? take_datasets(model, *program) : take_features(model);
  std::vector<std::string> names = graph.input_names();
  if (model.has_own_edges()) names.push_back(edges_input);
  graph.describe("input_names", json_list(names));
  graph.describe("feature_names", json_list(model.inputs.features));
  if (!coordinates.empty()) graph.describe("coordinate_names", json_list(model.inputs.coordinates));
  if (!graph_features.empty())
    graph.describe("graph_feature_names", json_list(model.inputs.graph_features));
  graph.describe("settings", model.yaml);
}

void OnnxInputs::take_features(const TrainedModel& model) {
  constexpr auto type = onnx::TensorProto::FLOAT;
  features = graph_.input("features", type, {"nodes", model.architecture.features});
  if (model.has_own_coordinates())
    coordinates = graph_.input("coordinates", type, {"nodes", "axes"});
  if (const Index count = model.architecture.graph_features; count > 0)
    graph_features = graph_.input("graph_features", type, {1, count});
}

void OnnxInputs::take_datasets(const TrainedModel& model, const RawProgram& program) {
  const OnnxSteps& steps = steps_.emplace(graph_, program);
  features = steps.matrix(program.features);
  if (model.has_own_coordinates()) coordinates = steps.matrix(program.coordinates);
  if (!program.graph_features.empty()) graph_features = steps.matrix(program.graph_features);
  edges_input = model.edges_name();
  kept_nodes_ = program.kept_nodes;
}

void OnnxInputs::add_output(const Name& name, const Name& value, Level level,
                            OnnxGraph::Dimensions columns) const {
  columns.emplace(columns.begin(), 1);
  if (level == Level::node) columns[0] = kept_nodes_ ? "kept" : "nodes";
  graph_.output(name, steps_ ? steps_->mark_fault(value) : value, columns);
}

void OnnxInputs::add_kept_nodes(Level level) const {
  if (level != Level::node || !steps_ || !kept_nodes_) return;
  graph_.output("kept_nodes", steps_->whole_numbers(*kept_nodes_), {"kept"},
                onnx::TensorProto::INT64);
}

}  // namespace edgestep
