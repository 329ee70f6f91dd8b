#pragma once

#include "edge_conv/network/edge_map.h"
#include "edge_conv/network/tiled_network.h"

namespace edgestep {

/// One layer of the EdgeConv family:
///
///   out[i] = activation(shortcut(x[i]) + the aggregate over j of network(x[i], x[j]))
///
/// The maximum of a single map is one gather. Any other network runs on tiles of edges.
class EdgeLayer {
 public:
  EdgeLayer(const LayerSetup& setup, const LayerMaps& maps, const Channels& inputs, Keep keep);

  const Channels& outputs() const { return rest_ ? rest_->outputs() : first_.outputs(); }
  /// The floats of workspace for each node, and for each row of padding. The workspace is free
  /// again when a pass returns.
  Index workspace_floats() const { return workspace_floats_; }

  /// Whether the backward pass reads Pass::reversed.
  bool needs_reversed(const Backend& backend) const {
    return is_repeated() || backend.scatter_needs_reversed();
  }

  /// `input` and `out` must last until the backward pass.
  void forward(const Pass& pass, ConstMixed input, Mixed out, View<float> workspace);
  /// Takes the gradient of `out` in `gradient`, which it overwrites.
  void backward(const Pass& pass, Mixed gradient, InputGradient input_gradient,
                View<float> workspace) const;

 private:
  /// Whether the backward pass needs the messages again.
  bool is_repeated() const { return rest_ || first_.has_batch_norm(); }

  Maxima maxima() const;
  TileEnds edge_ends(const Pass& pass, const Messages& messages) const;
  void scatter_by_tiles(const Pass& pass, ConstMixed gradient, View<float> gradient_workspace,
                        View<float> workspace) const;

  EdgeMap first_;
  /// The maps after the first, perhaps none; unset for a gather.
  std::optional<TiledNetwork> rest_;
  std::optional<TiledNetwork> shortcut_;
  Pooling aggregation_;
  Activation first_activation_;
  Activation out_activation_;
  Index workspace_floats_ = 0;

  Buffer<Winner> gather_winners_;
  Buffer<Node> tile_winners_;
  MixedBuffer gathered_;  ///< the gather's result, if a shortcut will be added to `out`

  ConstMixed input_;
  Mixed out_;
};

}  // namespace edgestep
