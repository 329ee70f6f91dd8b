#pragma once

#include "data/graph_sets/level.h"
#include "edge_conv/network/tiled_network.h"

namespace edgestep {

/// Makes the head's rows, in float32, from the layers' output. First comes the node network, if
/// there is one. A graph's row has the poolings of its nodes side by side, and then the graph's
/// features. A node's row has its own channels, from before or after the node network, and then its
/// graph's row.
class Readout {
 public:
  Readout(const LayerSetup& setup, const NetworkMaps& maps, const Channels& inputs,
          Index graph_features, Level level);
  /// Call once the plan is allocated.
  void start(Backend& backend) const;

  const Channels& outputs() const { return outputs_; }
  const Channels& pooled_channels() const { return pooled_; }
  /// The floats of workspace for each node. The workspace is taken from the forward pass until the
  /// backward pass returns.
  Index workspace_floats() const { return network_ ? network_->workspace_floats() : 0; }

  Matrix<const float> forward(const Pass& pass, ConstMixed nodes,
                              Matrix<const float> graph_features, View<float> workspace);
  /// The graphs' poolings in the last forward pass.
  Matrix<const float> pooled(Index graphs) const {
    return graph_rows_.matrix().top(graphs).with_columns(0, pooled_.columns);
  }
  void backward(const Pass& pass, Matrix<const float> gradient, Mixed node_gradient) const;

 private:
  struct Part {
    Pooling kind;
    Index first_column;
    Buffer<Node> winners;
  };

  void take_tile(const Pass& pass, Index first_node, const Normalised& tile) const;
  void give_tile_gradient(const Pass& pass, Matrix<const float> gradient, Index first_node,
                          Mixed tile) const;

  std::optional<TiledNetwork> network_;
  std::vector<Part> parts_;
  Channels pooled_;
  Channels outputs_;
  Buffer<float> graph_rows_;

  // These serve only a task of nodes.
  Index own_columns_ = 0;
  bool bypasses_network_ = false;  ///< whether a node's own channels are the layers' output
  Buffer<float> node_rows_;
  Buffer<float> pooled_gradient_;

  ConstMixed nodes_;
};

}  // namespace edgestep
