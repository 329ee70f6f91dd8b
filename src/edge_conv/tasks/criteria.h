#pragma once

#include "edge_conv/network/parameters.h"
#include "edge_conv/tasks/criterion.h"

namespace edgestep {

/// The name of the stored tensor that the head's columns gain once for each node of their graph.
inline constexpr const char* bias_per_node = "clf.bias_per_node";

/// The criterion of each of a network's outputs. Its own functions take whole rows of the head.
class Criteria {
 public:
  /// Stored weights give outputs in the targets' own units, and those in training need not.
  enum class Units { training, stored };

  Criteria(const Outputs& outputs, const TaskSettings& settings);

  const Criterion& operator[](Index output) const { return *list_[output]; }
  Criterion& operator[](Index output) { return *list_[output]; }

  /// Takes the criteria's own tensor out of the stored weights of a trained head.
  void adopt_head(Weights& weights);
  /// Converts the head from the other units. A head that was not adopted is in training's already.
  Weights convert_head(Weights weights, Units to) const;

  /// Writes Outputs::prediction_width() numbers.
  void predict(const Sample& sample, float* prediction) const;
  /// The names of the outputs' scores, such as "accuracy".
  std::vector<std::string> score_names() const;

 private:
  bool fits_head(const Tensor& per_node) const;

  Outputs outputs_;
  std::vector<std::unique_ptr<Criterion>> list_;
  bool has_trained_head_ = false;
};

}  // namespace edgestep
