#pragma once

#include "edge_conv/tasks/task.h"
#include "edge_conv/tasks/task_settings.h"

namespace edgestep {

/// A graph weighs what its class does.
class CrossEntropyLoss final : public Loss {
 public:
  /// `class_of` covers the whole set. It and the settings must outlive the loss.
  CrossEntropyLoss(Backend& backend, MemoryPlan& plan, Index most_graphs, Index classes,
                   const std::vector<int>& class_of, const TaskSettings& settings);

  void start(View<const Index> training_graphs) override;
  double weight(Index graph) const override { return host_weights_[class_of_[graph]]; }
  double value(Index graph, View<const float> outputs) const override;
  View<const float> differentiate(const std::vector<Index>& graphs, Matrix<const float> outputs,
                                  float scale, Matrix<float> gradient) override;

 private:
  Backend& backend_;
  const std::vector<int>& class_of_;
  const TaskSettings& settings_;
  std::vector<float> host_weights_;
  std::vector<int> host_labels_;
  Buffer<float> weights_;
  Buffer<int> labels_;
  Buffer<float> losses_;
};

}  // namespace edgestep
