#pragma once

#include <cmath>

#include "runtime/scratch.h"

namespace edgestep {

/// Rows of a parameter, beside their gradient. Rows that were not touched stay as they are.
struct Update {
  Matrix<float> values;
  Matrix<const float> gradient;
  View<const std::uint8_t> touched;  ///< [rows]; empty when all the rows were touched
  /// If the ranks share out the parameter's rows, this counts the rows that they all update.
  Index rows_of_all_ranks = 0;

  EDGESTEP_PORTABLE bool is_split() const { return rows_of_all_ranks > 0; }
  EDGESTEP_PORTABLE Index whole_size() const {
    return (is_split() ? rows_of_all_ranks : values.rows) * values.columns;
  }
  EDGESTEP_PORTABLE bool touches(Index row) const { return touched.empty() || touched[row] != 0; }
};

struct Moments {
  Matrix<float> first;
  Matrix<float> second;
};

/// Adam, AdamW and RAdam as PyTorch defines them.
struct Adam {
  float rate = 0;
  float weight_decay = 0;  ///< AdamW's decay, which shrinks the values
  Index step = 1;          ///< counts from 1
  float epsilon = 1e-8F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float coupled_decay = 0;  ///< Adam's decay: this times the value joins the gradient
  bool is_rectified = false;

  /// The factors in value ← kept · value − step_size · first / (adaptivity · √second + offset).
  struct Factors {
    float kept;
    float step_size;
    float offset;
    float adaptivity = 1;
  };

  Factors factors() const {
    const double faded = std::pow(beta2, step);
    const double root = std::sqrt(1 - faded);
    const double debiased = 1 - std::pow(beta1, step);
    const float kept = 1 - rate * weight_decay;
    if (!is_rectified)
      return {kept, static_cast<float>(rate * root / debiased), static_cast<float>(epsilon * root)};

    // RAdam (Liu et al. 2020) trusts the second moment only once it averages enough gradients.
    const double most = 2 / (1.0 - beta2) - 1;
    const double length = most - 2 * static_cast<double>(step) * faded / (1 - faded);
    if (length <= 5) return {kept, static_cast<float>(rate / debiased), 1, 0};
    const double trust =
        std::sqrt((length - 4) * (length - 2) * most / ((most - 4) * (most - 2) * length));
    return {kept, static_cast<float>(rate * root * trust / debiased), epsilon};
  }
};

/// Gradient descent with momentum:
///
///   velocity ← momentum · velocity + gradient + weight_decay · value
///   value ← value − rate · velocity
struct Sgd {
  float rate = 0;
  float weight_decay = 0;
  float momentum = 0;
};

/// value ← value − rate · gradient / (mean(|gradient| / (|value| + ε)) + ε): on average, every
/// value changes by the share `rate`. Rows not touched count in the mean as zeros.
struct PercentDelta {
  float rate = 0;
  float epsilon = 1e-5F;

  /// The gradient's factor, given the sum and the count behind the mean.
  EDGESTEP_PORTABLE float step_size(double sum, Index count) const {
    return static_cast<float>(rate / (sum / static_cast<double>(count) + epsilon));
  }
};

/// RMSProp with one mean square for a whole row. Its state is a decaying sum of the mean squares of
/// the row's gradients, and the sum of their weights, so a row's first step is like any other.
///
///   value ← kept · value − rate · gradient / √(sum / weights)
struct RowRms {
  static constexpr Index state_floats = 2;
  static constexpr float beta = 0.9F;  ///< the share of the state that each step keeps

  float rate = 0;
  float kept = 1;

  /// Updates a row's state, and returns its gradient's factor.
  EDGESTEP_PORTABLE float advance(float* state, float mean_square) const {
    state[0] = beta * state[0] + mean_square;
    state[1] = beta * state[1] + 1;
    return state[0] == 0 ? 0 : rate / sqrtf(state[0] / state[1]);
  }
};

class OptimiserOperations {
 public:
  virtual ~OptimiserOperations() = default;

  virtual void adam(const Update& update, const Moments& moments, const Adam& options) = 0;
  virtual void sgd(const Update& update, Matrix<float> velocity, const Sgd& options) = 0;
  virtual void percent_delta(const Update& update, const PercentDelta& options) = 0;
  /// `state` is [rows, RowRms::state_floats].
  virtual void row_rms(const Update& update, Matrix<float> state, const RowRms& options) = 0;
};

}  // namespace edgestep
