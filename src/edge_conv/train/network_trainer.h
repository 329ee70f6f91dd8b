#pragma once

#include <limits>

#include "data/splits/split.h"
#include "edge_conv/train/network_runner.h"
#include "run/checkpoints/interruptions.h"
#include "run/training/epoch.h"
#include "run/training/optimiser.h"
#include "run/training/schedule.h"

namespace edgestep {

struct NetworkTraining {
  Index epochs = 10;
  Index batch_size = 64;
  double learning_rate = 0.005;
  OptimiserSettings optimiser{OptimiserKind::adam};
  Schedule schedule;
  Index patience = 0;  ///< epochs without a lower validation loss before stopping; 0 for no end
  std::uint64_t seed = 0;
  Augmentation augmentation;
  double head_rate = 1;        ///< the head's learning rate, over the others'
  Index graphs_per_epoch = 0;  ///< 0 for one pass over the training set

  Index epoch_size(Index training_graphs) const {
    return graphs_per_epoch > 0 ? graphs_per_epoch : training_graphs;
  }
};

/// What one training starts from.
struct TrainingData {
  const Split& split;
  const std::vector<float>& parameters;
  Standardisation standardisation;
};

class NetworkTrainer {
 public:
  /// Only reserves memory.
  NetworkTrainer(Backend& backend, MemoryPlan& plan, const GraphSet& set, const Task& task,
                 const Architecture& architecture, const MicroBatching& batching,
                 NetworkTraining settings);

  /// Leaves the network with the parameters of the lowest validation loss or, with no validation
  /// set, the last. Returns their epoch. `observe` also hears from within long epochs.
  Index fit(const TrainingData& data, const EpochObserver& observe,
            const Interruptions& interruptions = {});
  /// Call from a pause.
  void transfer(Archive& archive);

  NetworkRunner& runner() { return runner_; }

 private:
  /// How far a training has come.
  struct Position {
    std::vector<float> kept;  ///< the best parameters so far
    Index kept_epoch = 0;
    double lowest_loss = std::numeric_limits<double>::max();
    Index epochs = 0;
    Index steps = 0;
    Index graphs = 0;    ///< the graphs that the epoch under way has taken
    double seconds = 0;  ///< the time that it has taken
    std::vector<double> validation_losses;
  };

  bool is_done() const;
  /// Applies the runner's gradients.
  void update(double rate);
  Epoch finish_epoch(const TrainingData& data, const EpochObserver& observe,
                     const Interruptions& interruptions);
  Epoch::Validation validate(const TrainingData& data, const Interruptions& interruptions);

  Backend& backend_;
  const GraphSet& set_;
  const Task& task_;
  NetworkTraining settings_;
  NetworkRunner runner_;
  Optimiser optimiser_;
  Position position_;
};

}  // namespace edgestep
