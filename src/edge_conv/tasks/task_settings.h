#pragma once

#include <vector>

namespace edgestep {

struct ClassWeights {
  bool balanced = false;      ///< each class of the training set weighs the same in all
  std::vector<double> given;  ///< by class; empty when all are 1
};

struct TaskSettings {
  ClassWeights class_weights;
  double label_smoothing = 0;
};

}  // namespace edgestep
