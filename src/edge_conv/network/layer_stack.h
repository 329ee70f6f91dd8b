#pragma once

#include "data/device/device_edges.h"
#include "edge_conv/network/edge_layer.h"

namespace edgestep {

/// The edge layers, one after another, with their outputs and any neighbours of their own.
class LayerStack {
 public:
  LayerStack(const LayerSetup& setup, const NetworkMaps& maps, const Channels& inputs);

  /// The last layer's channels, or side by side those of all the layers, and perhaps of the input.
  const Channels& outputs() const { return outputs_; }
  /// The floats of workspace that a pass needs.
  Index workspace_size() const { return workspace_size_; }

  ConstMixed forward(const Pass& pass, ConstMixed input, View<float> workspace);
  /// The last layer's output in the last forward pass, without padding.
  ConstMixed last_output(Index nodes) const;

  /// Where backward() expects the gradient of the output.
  Mixed gradient(Index nodes) const;
  void backward(const Pass& pass, InputGradient input_gradient, View<float> workspace) const;

 private:
  struct StackedLayer {
    EdgeLayer layer;
    std::optional<DynamicEdges> edges;
    Index first_column;  ///< the layer's first column among all the layers' outputs
    Neighbours neighbours;
  };

  Mixed output_of(Index layer, Index nodes) const;
  Mixed gradient_of(Index layer, Index nodes) const;

  bool concatenate_;
  Index input_columns_;  ///< the columns that the input takes among the outputs, perhaps none
  std::vector<StackedLayer> layers_;
  Index workspace_size_ = 0;
  Channels outputs_;
  MixedBuffer activations_;
  Buffer<std::byte> reversed_;  ///< the reversed edges of one layer at a time
  /// When concatenating, the first buffer is as wide as all the layers. Otherwise the layers take
  /// the two in turn.
  MixedBuffer gradients_[2];
};

}  // namespace edgestep
