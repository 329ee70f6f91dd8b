#pragma once

#include "edge_conv/tasks/task.h"

namespace edgestep {

/// Turns a table of outputs into predictions, in `rows`.
void predict_rows(const Task& task, const PredictionTable& outputs, Matrix<float> rows);

/// The predictions of some graphs, which may come in any order, held until they are measured.
class HeldPredictions {
 public:
  /// `graphs` are in increasing order. The task must outlive this.
  HeldPredictions(const Task& task, std::vector<Index> graphs);

  /// On the host, with what measuring them takes.
  static Index bytes_for(const Task& task, View<const Index> graphs);

  void add(const PredictionTable& outputs);
  PredictionTable table() const;
  void transfer(Archive& archive);

 private:
  const Task& task_;
  std::vector<Index> graphs_;
  std::vector<Index> first_rows_;  ///< in a task of nodes
  Index rows_ = 0;
  std::vector<float> predictions_;
  std::vector<float> node_targets_;
};

}  // namespace edgestep
