#pragma once

#include "edge_conv/network/architecture.h"
#include "edge_conv/network/tiled_network.h"

namespace edgestep {

/// From the nodes' rows to a row for each graph: the node network, if there is one, and then the
/// poolings, side by side and in float32.
class Readout {
 public:
  Readout(const LayerSetup& setup, const EdgeConvSettings& settings, const Channels& inputs);

  const Channels& outputs() const { return outputs_; }
  /// For each node. The workspace is taken from the forward pass until the backward pass returns.
  Index workspace_floats() const { return network_ ? network_->workspace_floats() : 0; }

  Matrix<const float> forward(const Pass& pass, ConstMixed nodes, View<float> workspace);
  void backward(const Pass& pass, Matrix<const float> gradient, Mixed node_gradient) const;

 private:
  struct Part {
    Pooling kind;
    Index first_column;
    Buffer<Node> winners;
  };

  void pool(const Pass& pass, Index first_node, const Normalised& tile) const;
  void pool_backward(const Pass& pass, Matrix<const float> gradient, Index first_node,
                     Mixed tile) const;

  std::optional<TiledNetwork> network_;
  std::vector<Part> parts_;
  Channels outputs_;
  Buffer<float> pooled_;
  ConstMixed nodes_;
};

}  // namespace edgestep
