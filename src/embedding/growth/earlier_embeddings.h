#pragma once

#include "embedding/evaluation/evaluation_data.h"
#include "embedding/growth/drift.h"

namespace edgestep {

/// The embeddings of model.warm_start, matched with a graph's nodes.
struct EarlierEmbeddings {
  /// Throws InputError if they do not fit the configuration, or share no id with the graph. The
  /// evaluation loses the test pairs that they were trained on.
  EarlierEmbeddings(const Context& context, const EmbeddingConfig& config, const NamedGraph& named,
                    EvaluationData& evaluation);

  /// Where training on the graph starts. A new node is placed as `extend` would place it by its
  /// edges, with a little noise, which is all that it gets if no path leads to an earlier node.
  Embeddings start_for(const Graph& graph, std::uint64_t seed) const;
  /// Makes the result of a warm start comparable with these embeddings, if it is not by itself.
  void align(Embeddings& later) const;
  Drift drift_to(const Embeddings& later) const {
    return measure_drift(embeddings.matrix(), view_of(rows), later.matrix());
  }

  Embeddings embeddings;
  std::vector<Node> rows;    ///< by node; no_node for a new one
  double changed_edges = 0;  ///< as in GraphSummary
};

}  // namespace edgestep
