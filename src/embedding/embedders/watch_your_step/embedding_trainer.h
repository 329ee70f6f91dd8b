#pragma once

#include <memory>

#include "embedding/embedders/watch_your_step/watch_your_step.h"
#include "run/checkpoints/interruptions.h"
#include "run/training/epoch.h"
#include "run/training/optimiser.h"

namespace edgestep {

enum class Start { random, spectral };

struct EmbeddingTraining {
  WatchYourStepSettings model;
  OptimiserKind optimiser = OptimiserKind::adamw;
  Index epochs = 100;
  double learning_rate = 0;  ///< at the start; it falls linearly to a hundredth
  double weight_decay = 0;   ///< on the tables, not on the attention
  Start start = Start::random;
};

/// What an EmbeddingTrainer would take, from the counts alone.
MemoryPlan plan_training(Backend& backend, const TrainingSize& size,
                         const EmbeddingTraining& settings);

struct TrainingState;

/// Trains Watch Your Step on one graph, once. Nothing is allocated on the device before run().
class EmbeddingTrainer {
 public:
  /// The graph must outlive it.
  EmbeddingTrainer(Backend& backend, const Graph& graph, const EmbeddingTraining& settings);
  ~EmbeddingTrainer();

  /// Throws Error if the loss stops being finite, as does the download for the embeddings. `start`,
  /// unless it is empty, replaces the start of the settings. The rows of the result are still on
  /// the device.
  Embeddings run(const EpochObserver& observe, const Interruptions& interruptions = {},
                 Embeddings start = {});
  /// Call from a pause.
  void transfer(Archive& archive);

 private:
  void take_step();

  Backend& backend_;
  const Graph& graph_;
  EmbeddingTraining settings_;
  MemoryPlan plan_;
  std::unique_ptr<TrainingState> state_;
  Index steps_ = 0;
  double epoch_seconds_ = 0;  ///< so far
};

}  // namespace edgestep
