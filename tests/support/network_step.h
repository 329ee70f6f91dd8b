#pragma once

#include "edge_conv/network/edge_conv.h"
#include "support/graph_sets.h"

namespace edgestep::test {

struct StepSettings {
  Weights weights;  ///< if empty, random ones, with batch norms' away from their usual start
  float label_smoothing = 0;
  std::optional<Tiling> tiling;
  Backend* backend = nullptr;  ///< in place of the test device
  Precision precision = Precision::float32;
};

/// One forward and backward pass over a batch on the test device, and then a prediction.
struct Step {
  Step(const Architecture& architecture, const PlainBatch& batch, const std::vector<int>& labels,
       StepSettings settings = {});

  Weights weights;
  std::vector<float> nodes;
  std::vector<float> pooled;
  std::vector<float> logits;
  double loss = 0;
  Weights gradients;
  Weights weights_after;  ///< the running statistics have moved
  std::vector<float> predicted_logits;
};

/// Compares the loss, the prediction and the gradients with those of PlainNetwork, whose gradients
/// are finite differences. There are three classes.
void check_against_finite_differences(const Architecture& architecture, const PlainBatch& batch,
                                      const StepSettings& settings = {});

}  // namespace edgestep::test
