#pragma once

#include "ops/backend.h"
#include "runtime/memory_plan.h"

namespace edgestep {

enum class OptimiserKind { adamw, adam, sgd, ranger, percent_delta, row_rms };

struct OptimiserSettings {
  OptimiserKind kind = OptimiserKind::adamw;
  double weight_decay = 0;  ///< decoupled in AdamW, Ranger and RowRms; PercentDelta has none
  double epsilon = 1e-8;    ///< of Adam, AdamW and Ranger
  double momentum = 0;      ///< of SGD
};

/// The optimiser of one parameter matrix.
class Optimiser {
 public:
  Optimiser(Backend& backend, MemoryPlan& plan, const OptimiserSettings& settings, Index rows,
            Index stride);
  void start();

  /// `update` covers `rows` of the parameter, which have had `earlier_steps` updates before.
  void step(const Update& update, RowRange rows, double rate, Index earlier_steps);

  /// The optimiser's state for each row as a whole, if it has any.
  Matrix<float> row_state() const { return row_state_.matrix(); }
  /// The optimiser's states for each value, by name.
  std::vector<std::pair<std::string, Matrix<float>>> state() const;

 private:
  /// Pulls the values halfway back to the slow ones, which then follow them.
  void look_back(Matrix<float> values, Matrix<float> slow);

  Backend& backend_;
  OptimiserSettings settings_;
  Buffer<float> first_moment_;
  Buffer<float> second_moment_;
  Buffer<float> slow_values_;  ///< Lookahead's
  Buffer<float> row_state_;
};

}  // namespace edgestep
