// The losses of EdgeConv's tasks. A row is a graph or a node.
//
// Each loss writes the gradient of weight · loss for every row, and that row's terms: weight ·
// loss, and the weight. Only the device knows which nodes of a batch have targets, so the sum of
// the gradients is divided by the sum of the weights afterwards.
#pragma once

#include <cmath>
#include <numbers>

#include "base/view.h"

namespace edgestep {

struct LossRows {
  static constexpr Index terms = 2;

  Matrix<const float> outputs;
  Matrix<const float> targets;
  View<const float> weights;  ///< empty if all are 1
  float factor = 1;           ///< multiplies the loss and its gradient, but not the weight

  EDGESTEP_PORTABLE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
};

/// All that a back end does for one row of a loss.
template <class Loss>
EDGESTEP_PORTABLE void differentiate_row(const Loss& loss, Index row, float* gradient,
                                         float* terms) {
  loss.differentiate(row, gradient, terms);
  for (Index i = 0; i < loss.rows.outputs.columns; ++i) gradient[i] *= loss.rows.factor;
  terms[0] *= loss.rows.factor;
}

/// loss = Σ class_weights[c] · share[c] · −log softmax(outputs)[c] / class_weights[label]. The
/// label has the share 1 − smoothing, and all classes divide the rest. A row's weight is multiplied
/// by its class's, or by 0 if its label is negative.
struct CrossEntropy {
  LossRows rows;  ///< the one column of targets has the labels
  View<const float> class_weights;
  float smoothing = 0;

  EDGESTEP_PORTABLE void differentiate(Index row, float* gradient, float* terms) const {
    const Index classes = rows.outputs.columns;
    const bool is_labelled = rows.targets(row, 0) >= 0;
    const Index label = is_labelled ? static_cast<Index>(rows.targets(row, 0)) : 0;
    const float scale = is_labelled ? rows.weight(row) : 0;
    const float shared = smoothing / static_cast<float>(classes);
    const auto weight = [&](Index i) {
      return scale * class_weights[i] * (i == label ? 1 - smoothing + shared : shared);
    };

    const float* logits = rows.outputs.row(row);
    float largest = logits[0];
    for (Index i = 1; i < classes; ++i) largest = fmaxf(largest, logits[i]);
    float sum = 0;
    float all_weight = 0;
    for (Index i = 0; i < classes; ++i) {
      // e^-40 changes no sum, and stopping there keeps slow denormal numbers out of later products.
      sum += gradient[i] = expf(fmaxf(logits[i] - largest, -40));
      all_weight += weight(i);
    }

    const float log_sum = logf(sum);
    float loss = 0;
    for (Index i = 0; i < classes; ++i) {
      gradient[i] = all_weight * (gradient[i] / sum) - weight(i);
      loss += weight(i) * (log_sum + (largest - logits[i]));
    }
    terms[0] = loss;
    terms[1] = scale * class_weights[label];
  }
};

/// A target in the outputs' units is (target − mean − per_node · its graph's nodes) / deviation.
struct TargetScales {
  static constexpr Index count = 3;

  /// Takes `count` rows, each with a number for every target.
  explicit TargetScales(View<const float> rows)
      : mean(rows.data),
        per_node(mean + rows.size / count),
        deviation(per_node + rows.size / count) {}

  const float* mean;
  const float* per_node;
  const float* deviation;
};

/// The von Mises-Fisher distribution on a circle or a sphere, whose density at the unit vector t is
/// exp(κ · mean · t) / Z. With ν = axes / 2 − 1, Z is (2π)^(ν + 1) I_ν(κ) / κ^ν.
struct VonMisesFisher {
  double log_normaliser;   ///< log Z
  double slope_per_kappa;  ///< (d log Z / dκ) / κ, which is I_(ν + 1)(κ) / (κ I_ν(κ))

  EDGESTEP_PORTABLE static VonMisesFisher of(Index axes, double kappa) {
    constexpr double turn = 2 * std::numbers::pi;
    const double order = static_cast<double>(axes) / 2 - 1;
    if (kappa < 16) {
      const double sum = power_series(order, kappa);
      return {log(turn * static_cast<double>(axes - 1) * sum),
              power_series(order + 1, kappa) / (static_cast<double>(axes) * sum)};
    }
    const double sum = asymptotic_series(order, kappa);
    return {kappa + (order + 0.5) * log(turn / kappa) + log(sum),
            asymptotic_series(order + 1, kappa) / (kappa * sum)};
  }

 private:
  /// Γ(ν + 1) (2 / κ)^ν I_ν(κ)
  EDGESTEP_PORTABLE static double power_series(double order, double kappa) {
    double term = 1;
    double sum = 1;
    for (int k = 1; term > 1e-12 * sum; ++k) sum += term *= kappa * kappa / (4 * k * (k + order));
    return sum;
  }

  /// √(2πκ) e^−κ I_ν(κ). From κ = 16, these terms give nine digits.
  EDGESTEP_PORTABLE static double asymptotic_series(double order, double kappa) {
    double term = 1;
    double sum = 1;
    for (int k = 1; k <= 10; ++k)
      sum += term *= ((k - 0.5) * (k - 0.5) - order * order) / (2 * k * kappa);
    return sum;
  }
};

/// With d the difference of an output and its target, the loss is the mean over the targets of d²,
/// of Huber's function with δ = 1, or of log cosh d. For a direction it is 1 − their cosine, or
/// the von Mises-Fisher distribution's −log density, with the outputs as κ · mean. A row with a NaN
/// among its targets has the weight 0.
///
/// The logistic loss is the mean of the binary cross-entropy over the targets that are not NaN, and
/// a row's weight is multiplied by their share.
struct RegressionLoss {
  enum class Kind { mse, huber, log_cosh, direction, von_mises_fisher, logistic };

  LossRows rows;
  Kind kind;
  TargetScales scales;
  View<const Index> node_offsets;  ///< [rows + 1], if the rows are graphs

  EDGESTEP_PORTABLE void differentiate(Index row, float* gradient, float* terms) const {
    if (kind == Kind::logistic) return differentiate_logits(row, gradient, terms);
    bool is_known = true;
    for (Index i = 0; i < rows.outputs.columns; ++i) {
      is_known = is_known && fabsf(rows.targets(row, i)) < INFINITY;
      gradient[i] = 0;
    }
    terms[0] = 0;
    const float weight = terms[1] = is_known ? rows.weight(row) : 0;
    if (!is_known) return;
    if (kind == Kind::direction || kind == Kind::von_mises_fisher) {
      terms[0] = weight * (kind == Kind::direction ? differentiate_direction(row, weight, gradient)
                                                   : differentiate_density(row, weight, gradient));
      return;
    }
    const auto nodes =
        static_cast<float>(node_offsets.empty() ? 0 : node_offsets[row + 1] - node_offsets[row]);
    const float share = weight / static_cast<float>(rows.outputs.columns);
    float sum = 0;
    for (Index i = 0; i < rows.outputs.columns; ++i) {
      const float centred = rows.targets(row, i) - scales.mean[i] - scales.per_node[i] * nodes;
      const float difference = rows.outputs(row, i) - centred / scales.deviation[i];
      sum += penalty(difference);
      gradient[i] = share * slope(difference);
    }
    terms[0] = share * sum;
  }

 private:
  EDGESTEP_PORTABLE float penalty(float difference) const {
    const float size = fabsf(difference);
    if (kind == Kind::mse) return size * size;
    if (kind == Kind::huber) return size <= 1 ? size * size / 2 : size - 0.5F;
    // The first form keeps the digits of a small loss, and the second cannot overflow.
    const float half = sinhf(fminf(size, 1) / 2);
    return size <= 1 ? log1pf(2 * half * half)
                     : size + log1pf(expf(-2 * size)) - std::numbers::ln2_v<float>;
  }

  EDGESTEP_PORTABLE float slope(float difference) const {
    if (kind == Kind::mse) return 2 * difference;
    return kind == Kind::huber ? fmaxf(-1, fminf(1, difference)) : tanhf(difference);
  }

  EDGESTEP_PORTABLE float differentiate_direction(Index row, float weight, float* gradient) const {
    const float* output = rows.outputs.row(row);
    const float* target = rows.targets.row(row);
    const float inverse = inverse_length(output);
    const float target_inverse = inverse_length(target);
    float cosine = 0;
    for (Index i = 0; i < rows.outputs.columns; ++i)
      cosine += output[i] * inverse * (target[i] * target_inverse);
    for (Index i = 0; i < rows.outputs.columns; ++i)
      gradient[i] = weight * inverse * (cosine * output[i] * inverse - target[i] * target_inverse);
    return 1 - cosine;
  }

  // Both terms of the loss are about κ, and their difference is about 1, so it takes doubles.
  EDGESTEP_PORTABLE float differentiate_density(Index row, float weight, float* gradient) const {
    const float* output = rows.outputs.row(row);
    const float* target = rows.targets.row(row);
    const VonMisesFisher density = VonMisesFisher::of(rows.outputs.columns, length(output));
    const double target_length = length(target);
    double loss = density.log_normaliser;
    for (Index i = 0; i < rows.outputs.columns; ++i) {
      const double unit = target_length > 0 ? target[i] / target_length : 0;
      loss -= output[i] * unit;
      gradient[i] = static_cast<float>(weight * (density.slope_per_kappa * output[i] - unit));
    }
    return static_cast<float>(loss);
  }

  EDGESTEP_PORTABLE void differentiate_logits(Index row, float* gradient, float* terms) const {
    const float share = rows.weight(row) / static_cast<float>(rows.outputs.columns);
    terms[0] = terms[1] = 0;
    for (Index i = 0; i < rows.outputs.columns; ++i) {
      gradient[i] = 0;
      if (!(fabsf(rows.targets(row, i)) < INFINITY)) continue;
      // Turning the logit towards the wrong answer keeps the digits of a small loss.
      const float sign = rows.targets(row, i) > 0 ? -1 : 1;
      const float wrong = sign * rows.outputs(row, i);
      // As in the cross-entropy, stopping at e^-40 keeps denormal numbers out.
      const float odds = expf(fmaxf(-fabsf(wrong), -40));
      gradient[i] = share * sign * (wrong > 0 ? 1 : odds) / (1 + odds);
      terms[0] += share * ((wrong < 0 ? 0 : wrong) + log1pf(odds));
      terms[1] += share;
    }
  }

  EDGESTEP_PORTABLE double length(const float* vector) const {
    double squares = 0;
    for (Index i = 0; i < rows.outputs.columns; ++i) squares += double{vector[i]} * vector[i];
    return sqrt(squares);
  }

  /// 1 / length, or 0 for a vector of zeros, which has no direction and gets no gradient.
  EDGESTEP_PORTABLE float inverse_length(const float* vector) const {
    const double own = length(vector);
    return own > 0 ? static_cast<float>(1 / own) : 0;
  }
};

class TaskOperations {
 public:
  virtual ~TaskOperations() = default;

  /// `terms` is [rows, LossRows::terms].
  virtual void cross_entropy(const CrossEntropy& loss, Matrix<float> gradient,
                             Matrix<float> terms) = 0;
  virtual void regression_loss(const RegressionLoss& loss, Matrix<float> gradient,
                               Matrix<float> terms) = 0;

  /// Adds each column of the terms to its sum.
  virtual void add_terms(Matrix<const float> terms, View<double> sums) = 0;
  /// Ends a step: divides the gradients by the step's sum of weights, unless that is 0, and adds
  /// the step's sums to the totals.
  virtual void average_step(View<const double> sums, View<float> gradients,
                            View<double> totals) = 0;
};

}  // namespace edgestep
