#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "edge_conv/deployment/trained_model.h"
#include "edgestep/predictor.h"

namespace edgestep {

/// One graph, as a model's `data` section makes it of a caller's columns. It borrows their edges.
class RawGraph {
 public:
  /// Throws InputError for columns that do not fit the model.
  RawGraph(const TrainedModel& model, const RawColumns& columns);

  GraphInput input() const { return {features_, coordinates_, edge_index_, graph_features_}; }
  const std::vector<std::int64_t>& kept_nodes() const { return kept_nodes_; }

 private:
  std::vector<float> features_;
  std::vector<float> coordinates_;
  std::span<const std::int64_t> edge_index_;
  std::vector<float> graph_features_;
  std::vector<std::int64_t> kept_nodes_;
};

/// The columns that a caller must give.
std::vector<std::string> raw_input_names(const TrainedModel& model);

}  // namespace edgestep
