#pragma once

#include "data/edges/graph_input.h"
#include "data/edges/point_table.h"
#include "embedding/train/embedding_trainer.h"
#include "run/config/run_config.h"

namespace edgestep {

struct EvaluationConfig {
  EdgeSource edges;
  EdgeSource non_edges;
  double holdout = 0;
  Index recall_at = 20;
  bool refit = true;
  LabelSource labels;
  Index folds = 5;
};

struct AttentionChoice {
  enum class Kind { held_out, learned, flat, given };

  Kind kind = Kind::held_out;
  std::vector<double> weights;
};

/// An empty path is a file that was not given, and an empty optional is `auto`.
struct EmbeddingConfig {
  GraphSource data;
  PointSource points;  ///< in place of data.edges
  WatchYourStepSettings model{.sampling = {.walks = 2, .negatives = 12}, .slices = 2};
  std::filesystem::path warm_start;
  Index epochs = 100;
  // The objective decides these, unless they are given.
  std::optional<Index> hops;
  std::optional<AttentionChoice> attention;
  std::optional<double> positive_weight;
  std::optional<double> attention_penalty;
  std::optional<OptimiserKind> optimiser;
  std::optional<double> learning_rate;
  std::optional<double> weight_decay;
  EvaluationConfig evaluate;
  RunConfig run;

  /// Call on a configuration that read_embedding_config returned. Attention by held-out edges
  /// depends on the graph, and is flat here.
  EmbeddingTraining training() const;
};

const ModelTraits& embedding_traits();

/// Checks the whole configuration, without opening any file that it names, and fills in the
/// defaults that depend on other keys.
EmbeddingConfig read_embedding_config(Command command, const Value& document,
                                      const std::vector<Value>& assignments);

/// For `score`: the keys of an edge list, under `pairs`.
EdgeSource read_pairs_config(const std::vector<Value>& assignments);

/// Every setting, as a file for `edgestep train`.
std::string to_yaml(EmbeddingConfig config);

std::vector<KeyReference> embedding_keys(Command command);

}  // namespace edgestep
