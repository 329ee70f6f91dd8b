#pragma once

#include "embedding/embedding_config.h"
#include "embedding/evaluation/link_prediction.h"

namespace edgestep {

/// All that the embeddings are judged on. It is read before training, so that a bad file costs no
/// time, and it adds nothing to the graph, so that it cannot steer training.
struct EvaluationData {
  std::optional<LinkTest> links;
  std::optional<Graph> without_holdout;
  std::optional<NodeLabels> labels;
};

EvaluationData prepare_evaluation(const Context& context, const EvaluationConfig& config,
                                  const NamedGraph& named, std::uint64_t seed);

}  // namespace edgestep
