#pragma once

#include "embedding/evaluation/evaluation_data.h"

namespace edgestep {

/// Those of model.warm_start, matched with a graph's nodes.
struct EarlierEmbeddings {
  /// Throws InputError if they do not fit the configuration, or share no id with the graph.
  EarlierEmbeddings(const Context& context, const EmbeddingConfig& config, const NamedGraph& named,
                    const EvaluationData& evaluation);

  Embeddings embeddings;
  std::vector<Node> rows;  ///< by node; no_node for a new one
};

}  // namespace edgestep
