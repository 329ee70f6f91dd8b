#pragma once

#include "edge_conv/network/norm.h"

namespace edgestep {

/// The nodes' features and then their graphs' homophilies, after a batch norm if the model has one
/// there. They stay float32, and so do the first layer's products, since they are often
/// coordinates.
class InputLayer {
 public:
  InputLayer(const LayerSetup& setup, Index features, const NetworkMaps& maps);
  /// Call once the plan is allocated.
  void start(Backend& backend) const;

  /// They are padded if they will be concatenated with the layers' outputs.
  const Channels& outputs() const { return outputs_; }

  Matrix<const float> forward(const Pass& pass, Matrix<const float> features);
  /// Where backward() expects the gradient of the output. It is wanted only for a batch norm.
  InputGradient gradient(const Pass& pass) const;
  void backward(const Pass& pass) const;

 private:
  std::vector<Index> homophily_;
  bool passes_on_;  ///< whether the features are the output as they are
  Channels outputs_;
  std::optional<Norm> norm_;
  Buffer<Index> homophily_columns_;
  Buffer<float> padded_;
  Buffer<float> normalised_;
  Buffer<float> gradient_;
};

}  // namespace edgestep
