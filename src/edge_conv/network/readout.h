#pragma once

#include "edge_conv/network/architecture.h"
#include "edge_conv/network/tiled_network.h"

namespace edgestep {

/// From the nodes' rows to a row for each graph: the node network, if there is one, and then the
/// poolings, side by side.
class Readout {
 public:
  Readout(const LayerSetup& setup, const EdgeConvSettings& settings, const Channels& inputs);

  const Channels& outputs() const { return outputs_; }
  /// For each node. The workspace is taken from the forward pass until the backward pass returns.
  Index workspace_floats() const { return workspace_floats_; }

  Matrix<const float> forward(const Pass& pass, Matrix<const float> nodes, View<float> workspace);
  void backward(const Pass& pass, Matrix<const float> gradient, Matrix<float> node_gradient) const;

 private:
  struct Part {
    Pooling kind;
    Index first_column;
    Buffer<Node> winners;
  };

  void pool(const Pass& pass, Index first_node, Matrix<const float> tile) const;
  void pool_backward(const Pass& pass, Matrix<const float> gradient, Index first_node,
                     Matrix<float> tile) const;

  std::optional<TiledNetwork> network_;
  std::vector<Part> parts_;
  Channels outputs_;
  Index workspace_floats_ = 0;
  Buffer<float> pooled_;
  Matrix<const float> nodes_;
};

}  // namespace edgestep
