#pragma once

#include "edge_conv/network/norm.h"

namespace edgestep {

/// The first linear map of an edge network, and its batch norm. One product gives every node its
/// part as a centre and its part as a neighbour, so nothing is stored for each edge and channel.
/// A workspace holds workspace_floats() for each node, and then for each row of padding.
class EdgeMap {
 public:
  EdgeMap(const LayerSetup& setup, const LayerMaps& layer, const Channels& inputs);

  const Channels& outputs() const { return outputs_; }
  bool has_batch_norm() const { return norm_.is_batch_norm(); }

  Index workspace_floats() const { return weights_.rows + spare_floats_; }

  Messages forward(const Pass& pass, ConstMixed input, View<float> workspace);
  /// Computes the last forward pass's messages again.
  Messages repeat(const Pass& pass, View<float> workspace) const;

  /// Where the caller puts the messages' gradients for backward().
  MessageGradients gradients_in(View<float> gradient_workspace) const;

  /// `workspace` is needed only for a batch norm or for bfloat16.
  void backward(const Pass& pass, View<float> gradient_workspace,
                const InputGradient& input_gradient, View<float> workspace) const;

  // Without a batch norm, a caller can write the gradients in the products' own precision through
  // the three functions below, which spares their conversion.

  Precision precision() const { return precision_; }
  MixedGradients operands_in(View<float> gradient_workspace) const;
  void backward_from_operands(const Pass& pass, View<float> gradient_workspace,
                              const InputGradient& input_gradient) const;

 private:
  Mixed parts_in(View<float> workspace, Precision precision = Precision::float32) const;
  Messages multiply(const Pass& pass, View<float> workspace) const;
  void normalise(const Pass& pass, View<float> workspace) const;

  Channels outputs_;
  Precision precision_;
  Index spare_floats_;
  Block weights_;  ///< the centre's weights above the difference's: Φ above −Θ
  Norm norm_;
  ConstMixed input_;
};

}  // namespace edgestep
