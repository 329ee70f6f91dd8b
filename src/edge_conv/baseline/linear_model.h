#pragma once

#include "data/graph_sets/standardisation.h"
#include "edge_conv/tasks/task.h"

namespace edgestep {

/// Rows of numbers, beside their targets.
struct Examples {
  Index columns = 0;
  std::vector<float> rows;
  std::vector<float> targets;  ///< as Targets lays them out
  std::vector<float> weights;

  Index size() const { return std::ssize(weights); }
};

/// A linear map from standardised rows to the columns of a network's head. Each output minimises
/// its own summed loss, plus half the sum of its squared weights.
class LinearModel {
 public:
  /// Calibrates the task's criteria on the examples, and fits the map.
  LinearModel(Task& task, const Examples& examples);
  /// The most memory that a fit takes beside its examples.
  static Index bytes_for(Index rows, Index columns, Index outputs);

  /// Returns the head's columns for each row.
  std::vector<float> apply(Matrix<const float> rows) const;

 private:
  void standardise(const float* row, float* out) const;

  Standardisation standardisation_;
  Index columns_;
  std::vector<double> weights_;  ///< for each of the head's columns, a row and then a bias
};

}  // namespace edgestep
