#include "edge_conv/baseline/linear_model.h"

#include <algorithm>
#include <numeric>

#include "backend/device.h"
#include "base/heartbeat.h"
#include "base/random.h"
#include "run/training/minimise.h"

namespace edgestep {
namespace {

/// One output's penalised loss, as a function of its weights.
class LinearObjective {
 public:
  /// The last column of `rows` is 1, so the last weights are the biases, which carry no penalty.
  LinearObjective(const Criterion& criterion, Index outputs, Matrix<const float> rows,
                  Matrix<const float> targets, View<const float> row_weights)
      : criterion_(criterion), rows_(rows), targets_(targets), row_weights_(row_weights) {
    MemoryPlan plan;
    weights_ = plan.reserve<float>("baseline", outputs, rows.columns);
    outputs_ = plan.reserve<float>("baseline", rows.rows, outputs);
    slopes_ = plan.reserve<float>("baseline", rows.rows, outputs);
    terms_ = plan.reserve<float>("baseline", rows.rows, LossRows::terms);
    scratch_ =
        plan.reserve_scratch(std::max(cpu_->gemm_scratch_bytes(rows.rows, outputs, rows.columns),
                                      cpu_->gemm_scratch_bytes(outputs, rows.columns, rows.rows)));
    plan.allocate(*cpu_);
  }

  double operator()(const double* at, double* gradient) const {
    heartbeat();
    const View<float> weights = weights_.view();
    std::transform(at, at + weights.size, weights.begin(),
                   [](double weight) { return static_cast<float>(weight); });
    cpu_->gemm({rows_, weights_.matrix(), false, true}, outputs_.matrix(), scratch_.get());
    criterion_.differentiate(*cpu_,
                             {{outputs_.matrix(), targets_, row_weights_}, criterion_.constants()},
                             slopes_.matrix(), terms_.matrix());
    // The weights' gradient takes their place.
    cpu_->gemm({slopes_.matrix(), rows_, true, false}, weights_.matrix(), scratch_.get());

    double loss = 0;
    for (Index row = 0; row < rows_.rows; ++row) loss += terms_.matrix()(row, 0);
    for (Index i = 0; i < weights.size; ++i) {
      const double penalised = (i + 1) % rows_.columns == 0 ? 0 : at[i];
      gradient[i] = weights[i] + penalised;
      loss += penalised * penalised / 2;
    }
    return loss;
  }

 private:
  const Criterion& criterion_;
  Matrix<const float> rows_;
  Matrix<const float> targets_;
  View<const float> row_weights_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
  Buffer<float> weights_;
  Buffer<float> outputs_;
  Buffer<float> slopes_;
  Buffer<float> terms_;
  SharedScratch scratch_;
};

}  // namespace

LinearModel::LinearModel(Task& task, const Examples& examples) : columns_(examples.columns) {
  const Index count = examples.size();
  const Matrix<const float> given = as_matrix(view_of(examples.rows), count, columns_);
  const Matrix<const float> targets =
      as_matrix(view_of(examples.targets), count, task.targets().width());
  FeatureMoments moments;
  moments.measure(given);
  standardisation_ = moments.standardisation();
  std::vector<float> values(count * (columns_ + 1));
  const Matrix<float> rows = as_matrix(view_of(values), count, columns_ + 1);
  for (Index row = 0; row < count; ++row) standardise(given.row(row), rows.row(row));

  RandomSequence random({0, RandomUse::weights});
  for (Index i = 0; i < task.outputs().size(); ++i) {
    const Index width = task.outputs().list[i].width();
    const RowRange truth = task.targets().truths[i].columns;
    Criterion& criterion = task.criteria()[i];
    for (Index row = 0; row < count; ++row)
      criterion.observe({.target = {targets.row(row) + truth.first, truth.count},
                         .weight = examples.weights[row]});
    criterion.calibrate();
    const LinearObjective objective(criterion, width, rows,
                                    targets.with_columns(truth.first, truth.count),
                                    view_of(examples.weights));
    // A direction has no gradient where the outputs are all zero.
    std::vector<double> own(width * rows.columns);
    for (double& weight : own) weight = (random.unit() - 0.5) / static_cast<double>(rows.columns);
    minimise(std::cref(objective), own, 1e-4);
    weights_.insert(weights_.end(), own.begin(), own.end());
  }
}

Index LinearModel::bytes_for(Index rows, Index columns, Index outputs) {
  return rows * (columns + 2 * outputs + LossRows::terms) * Index{sizeof(float)} +
         (columns + 1) * outputs * Index{minimiser_bytes_per_parameter + 3 * sizeof(double)};
}

void LinearModel::standardise(const float* row, float* out) const {
  for (Index i = 0; i < columns_; ++i)
    out[i] =
        static_cast<float>((row[i] - standardisation_.mean[i]) / standardisation_.deviation[i]);
  out[columns_] = 1;
}

std::vector<float> LinearModel::apply(Matrix<const float> rows) const {
  std::vector<float> outputs;
  std::vector<float> own(columns_ + 1);
  for (Index row = 0; row < rows.rows; ++row) {
    standardise(rows.row(row), own.data());
    for (auto weights = weights_.begin(); weights != weights_.end(); weights += columns_ + 1)
      outputs.push_back(
          static_cast<float>(std::inner_product(own.begin(), own.end(), weights, 0.0)));
  }
  return outputs;
}

}  // namespace edgestep
