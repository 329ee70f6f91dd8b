#pragma once

#include "data/edges/node_references.h"
#include "data/edges/point_table.h"
#include "data/splits/link_split.h"
#include "embedding/attributes/attribute_source.h"
#include "embedding/embedders/embedder.h"
#include "embedding/evaluation/recall.h"
#include "embedding/purposes/purpose.h"
#include "run/config/run_config.h"

namespace edgestep {

struct EvaluationConfig {
  EdgeSource edges;
  EdgeSource non_edges;
  double holdout = 0;
  double latest = 0;
  bool per_node = false;  ///< whether `latest` is a share of each source's own edges
  RecallSettings recall;
  bool refit = true;
  LabelSource labels;
  double validation_labels = 0;
  Index folds = 5;
  std::uint64_t seed = 0;
  /// A run that is resumed must end, even if none of its test pairs turns out to be clean.
  bool needs_clean_pairs = true;

  bool holds_out() const { return holdout > 0 || latest > 0; }
};

/// An empty path is a file that was not given, and an empty optional is `auto`.
struct EmbeddingConfig {
  GraphSource data;
  PointSource points;  ///< in place of data.edges
  std::vector<AttributeSource> attributes;
  const Purpose* purpose = &purposes().front();
  std::optional<std::string> method;
  std::shared_ptr<const Embedder> embedder;  ///< the method's, with the values of its own keys
  Index dimension = 128;
  std::optional<Index> hops;
  std::filesystem::path warm_start;
  std::uint64_t seed = 0;
  EvaluationConfig evaluate;
  RunConfig run;
};

const ModelTraits& embedding_traits();

/// Checks the whole configuration, without opening any file that it names. The result
/// is what the user asked for: keys whose defaults depend on others are still `auto`.
EmbeddingConfig read_embedding_config(Command command, const Value& document,
                                      const std::vector<Value>& assignments);

/// The settings that a run takes on such a graph. Keys that are set stay as they are, so resolving
/// again fills in only what needed the graph.
EmbeddingConfig resolve(EmbeddingConfig asked, const GraphSummary& graph);

/// Every setting, as a file for `edgestep train`.
std::string to_yaml(EmbeddingConfig config);

std::vector<KeyReference> embedding_keys(Command command);

}  // namespace edgestep
