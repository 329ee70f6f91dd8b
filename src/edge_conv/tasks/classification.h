// One class for each row. The outputs are logits, and the predictions are probabilities.
#pragma once

#include "edge_conv/tasks/criterion.h"

namespace edgestep {

std::unique_ptr<Criterion> make_cross_entropy(const Output& output, const TaskSettings& settings);
ScoreKind accuracy_score();

/// Negative if the sample has no class.
inline int class_of(const Sample& sample) {
  return sample.target.empty() ? no_class : static_cast<int>(sample.target[0]);
}

/// Where a sample that has no class has its label among OutputTargets::labels.
inline Index place_of_label(const Sample& sample, Level level) {
  return level == Level::node ? -1 - class_of(sample) : sample.graph;
}

}  // namespace edgestep
