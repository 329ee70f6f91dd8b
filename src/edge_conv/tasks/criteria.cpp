#include "edge_conv/tasks/criteria.h"

#include <cmath>

#include "edge_conv/tasks/regression.h"

namespace edgestep {
namespace {

/// Replaces the output x of one row of the last map by factor · x + offset.
void rescale_output(Weights& weights, Index row, double factor, double offset) {
  std::vector<float>& bias = weights.at("clf.bias").values;
  std::vector<float>& weight = weights.at("clf.weight").values;
  const Index inputs = std::ssize(weight) / std::ssize(bias);
  bias[row] = static_cast<float>(factor * bias[row] + offset);
  for (float& value : view_of(weight).part(row * inputs, inputs))
    value = static_cast<float>(factor * value);
}

}  // namespace

Criteria::Criteria(const Outputs& outputs, const TaskSettings& settings) : outputs_(outputs) {
  for (const Output& output : outputs.list) list_.push_back(output.loss->make(output, settings));
}

/// Only numbers of graphs grow with the nodes.
bool Criteria::fits_head(const Tensor& per_node) const {
  if (per_node.shape != std::vector{outputs_.width()} || outputs_.level() == Level::node)
    return false;
  for (Index i = 0; i < outputs_.size(); ++i) {
    const RowRange own = outputs_.head_columns(i);
    const double length = length_of(view_of(per_node.values).part(own.first, own.count));
    if (outputs_.list[i].kind() == OutputKind::numbers ? !std::isfinite(length) : length != 0)
      return false;
  }
  return true;
}

void Criteria::adopt_head(Weights& weights) {
  has_trained_head_ = true;
  std::vector<float> per_node(outputs_.width());
  // A tensor that does not fit is left for the network to refuse.
  if (const auto found = weights.find(bias_per_node);
      found != weights.end() && fits_head(found->second)) {
    per_node = found->second.values;
    weights.erase(found);
  }
  for (Index i = 0; i < outputs_.size(); ++i) {
    const RowRange own = outputs_.head_columns(i);
    list_[i]->adopt_head(view_of(per_node).part(own.first, own.count));
  }
}

Weights Criteria::convert_head(Weights weights, Units to) const {
  std::vector<float> slopes;
  for (Index i = 0; i < outputs_.size(); ++i) {
    const RowRange own = outputs_.head_columns(i);
    for (Index column = 0; column < own.count; ++column) {
      const auto [mean, per_node, deviation] = list_[i]->scale(column);
      slopes.push_back(per_node);
      if (to == Units::stored) {
        rescale_output(weights, own[column], deviation, mean);
      } else if (has_trained_head_) {
        const double factor = 1.0 / deviation;
        rescale_output(weights, own[column], factor, -mean * factor);
      }
    }
  }
  if (to == Units::stored && length_of(view_of(slopes)) > 0)
    weights[bias_per_node] = {{outputs_.width()}, slopes};
  return weights;
}

void Criteria::predict(const Sample& sample, float* prediction) const {
  for (Index i = 0; i < outputs_.size(); ++i) {
    list_[i]->predict(sample.part(outputs_.head_columns(i), {}),
                      prediction + outputs_.prediction_columns(i).first);
  }
}

std::vector<std::string> Criteria::score_names() const {
  std::vector<std::string> names;
  names.reserve(list_.size());
  for (const auto& criterion : list_) names.push_back(criterion->score_kind().name);
  return names;
}

}  // namespace edgestep
