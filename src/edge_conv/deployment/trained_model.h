#pragma once

#include "data/graph_sets/standardisation.h"
#include "data/graph_sets/stored/source.h"
#include "edge_conv/files/stored_inputs.h"
#include "edge_conv/network/architecture.h"
#include "edge_conv/tasks/criteria.h"

namespace edgestep {

struct RawProgram;
struct StoredModel;

/// A model, ready to serve one graph at a time. Its weights fit its architecture.
struct TrainedModel {
  /// Throws InputError if the weights do not fit.
  explicit TrainedModel(const StoredModel& stored);

  bool has_own_edges() const { return architecture.wiring.k == 0; }
  bool has_own_coordinates() const { return !has_own_edges() && coordinate_columns.empty(); }
  /// The name of the edges among the stored datasets.
  std::string edges_name() const {
    return source.edges.dataset.empty() ? "edge_index" : source.edges.dataset;
  }
  /// Throws InputError if the model does not describe its datasets.
  const StoredInputs& stored_inputs() const;

  std::filesystem::path file;
  std::string yaml;       ///< the settings, as the model's file has them
  GraphSetSource source;  ///< its columns hold their look-up tables
  StoredInputs inputs;    ///< a model of format 1 or 2 has only the features' names here
  Architecture architecture;
  std::vector<Index> coordinate_columns;  ///< among the features, before they are standardised
  Standardisation standardisation;
  Weights weights;                ///< the network's, without bias_per_node
  std::vector<float> parameters;  ///< those weights, as the network holds them
  Outputs outputs;
  std::vector<std::string> prediction_names;
  std::shared_ptr<const Criteria> criteria;  ///< turns the head's outputs into predictions
  std::vector<float> bias_per_node;          ///< empty, or what each output gains for each node
};

/// What libedgestep_onnx.so exports.
struct OnnxModule {
  const char* version;
  /// Without a program, the file takes the features.
  std::string (*serialise)(const TrainedModel& model, const RawProgram* program);
};

}  // namespace edgestep
