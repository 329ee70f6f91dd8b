#pragma once

#include "data/device/device_input.h"
#include "edge_conv/tasks/task.h"

namespace edgestep {

/// A task's loss, with the device memory for one micro-batch at a time.
class DeviceLoss {
 public:
  /// Only reserves memory. The task must outlive this.
  DeviceLoss(Backend& backend, MemoryPlan& plan, const Task& task, const BatchShape& capacity);

  /// Call once the plan is allocated, and after each calibration of the task.
  void start();

  /// Writes the gradient of the rows' weighted losses, and returns their terms, with one
  /// output's rows after another's.
  Matrix<const float> differentiate(const NetworkInput& input, Matrix<const float> outputs,
                                    Matrix<float> gradient);

 private:
  Matrix<const float> upload_targets(const std::vector<Index>& graphs);
  View<const float> upload_weights(const NetworkInput& input);

  Backend& backend_;
  const Task& task_;
  std::vector<Buffer<float>> constants_;  ///< by output
  Buffer<float> graph_targets_;
  Buffer<float> weights_;
  Buffer<float> terms_;
  std::vector<float> on_host_;
};

}  // namespace edgestep
