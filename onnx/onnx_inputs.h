#pragma once

#include "edge_conv/deployment/trained_model.h"
#include "onnx_steps.h"

namespace edgestep {

/// What an exported network reads: either inputs of the file, or what a RawProgram makes of those.
class OnnxInputs {
 public:
  using Name = OnnxGraph::Name;

  /// Adds the inputs, but for the edges, and the metadata that names them. `program` may be null.
  OnnxInputs(OnnxGraph& graph, const TrainedModel& model, const RawProgram* program);

  /// Adds an output that has a row for the graph, or for each node that the network has seen.
  void add_output(const Name& name, const Name& value, Level level,
                  OnnxGraph::Dimensions columns) const;
  /// Call after the last output. If nodes are cut, it says which of them the outputs' rows are.
  void add_kept_nodes(Level level) const;

  Name features;
  Name coordinates;     ///< empty unless they are an array of their own
  Name graph_features;  ///< empty if there are none
  Name edges_input = "edge_index";

 private:
  void take_features(const TrainedModel& model);
  void take_datasets(const TrainedModel& model, const RawProgram& program);

  OnnxGraph& graph_;
  std::optional<OnnxSteps> steps_;
  std::optional<Index> kept_nodes_;
};

/// JSON, for the metadata.
std::string json_list(const std::vector<std::string>& names);

}  // namespace edgestep
