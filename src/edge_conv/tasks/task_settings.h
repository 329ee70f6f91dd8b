#pragma once

#include "edge_conv/tasks/output.h"

namespace edgestep {

struct ClassWeights {
  bool balanced = false;      ///< each class of the training set weighs the same in all
  std::vector<double> given;  ///< by class; empty when all are 1
};

/// Each setting applies to all the outputs of the kind that it is about.
struct TaskSettings {
  ClassWeights class_weights;
  double label_smoothing = 0;
  std::vector<double> efficiencies{0.5};  ///< at which the background's rejection is measured

  bool standardises_targets = true;
  bool sums_nodes = false;    ///< whether a pooling is the sum
  bool has_one_unit = false;  ///< whether the user says that the targets have one unit
  bool weighs_test = true;    ///< whether the sample weights count in the test's metrics

  float test_weight(float sample_weight) const { return weighs_test ? sample_weight : 1; }
  bool averages_errors(const Output& output) const {
    return has_one_unit || output.kind() == OutputKind::direction || output.width() == 1;
  }
};

}  // namespace edgestep
