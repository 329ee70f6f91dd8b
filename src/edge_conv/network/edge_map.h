#pragma once

#include "edge_conv/network/architecture.h"
#include "edge_conv/network/norm.h"

namespace edgestep {

/// The first linear map of an edge network, and its batch norm. One product gives every node its
/// part as a centre and its part as a neighbour, so nothing is stored for each edge and channel.
/// `workspace` holds 2 × nodes × outputs floats.
class EdgeMap {
 public:
  EdgeMap(const LayerSetup& setup, const std::string& name, const EdgeNetwork& network,
          const EdgeConvSettings& settings, const Channels& inputs);

  const Channels& outputs() const { return outputs_; }
  bool has_batch_norm() const { return norm_.is_batch_norm(); }

  Messages forward(const Pass& pass, Matrix<const float> input, View<float> workspace);
  /// The last forward pass's result again.
  Messages repeat(const Pass& pass, View<float> workspace) const;

  /// Where the caller puts the messages' gradients for backward().
  MessageGradients gradients_in(View<float> gradient_workspace) const;
  /// Only a batch norm needs `workspace`.
  void backward(const Pass& pass, View<float> gradient_workspace,
                const InputGradient& input_gradient, View<float> workspace) const;

 private:
  Matrix<float> parts_in(View<float> workspace) const;
  Messages multiply(const Pass& pass, View<float> workspace) const;
  void normalise(const Pass& pass, View<float> workspace) const;

  Channels outputs_;
  Block weights_;  ///< the centre's above the difference's: Φ above −Θ
  Norm norm_;
  Matrix<const float> input_;
};

}  // namespace edgestep
