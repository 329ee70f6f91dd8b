#include "edge_conv/network/readout.h"

namespace edgestep {

Readout::Readout(const LayerSetup& setup, const EdgeConvSettings& settings,
                 const Channels& inputs) {
  if (!settings.node_widths.empty()) {
    const SequenceSettings sequence{"nodes", settings.node_widths, settings.bias,
                                    settings.batch_norm, settings.activation()};
    network_.emplace(setup, sequence, inputs, setup.capacity.nodes, Keep::in_workspace);
  }
  const Channels& each = network_ ? network_->outputs() : inputs;
  for (const Pooling kind : settings.poolings) {
    const Index graphs = has_winners(kind) ? setup.capacity.graphs : 0;
    parts_.push_back(
        {kind, outputs_.columns, setup.plan.reserve<Node>("activations", graphs, each.columns)});
    outputs_.append(each);
  }
  pooled_ = setup.plan.reserve<float>("activations", setup.capacity.graphs, outputs_.columns);
}

void Readout::pool(const Pass& pass, Index first_node, const Normalised& tile) const {
  for (const Part& part : parts_) {
    pass.nodes.pool(pass.backend, part.kind, part.winners.matrix(), first_node, tile,
                    pooled_.matrix().with_columns(part.first_column, tile.z.columns));
  }
}

void Readout::pool_backward(const Pass& pass, Matrix<const float> gradient, Index first_node,
                            Mixed tile) const {
  for (const Part& part : parts_) {
    const auto [groups, pool] =
        pass.nodes.gradient_of({first_node, tile.rows}, part.kind, part.winners.matrix(),
                               gradient.with_columns(part.first_column, tile.columns));
    pass.backend.pool_backward(pool, groups, tile, part.first_column > 0);
  }
}

Matrix<const float> Readout::forward(const Pass& pass, ConstMixed nodes, View<float> workspace) {
  nodes_ = nodes;
  if (network_) {
    TileEnds ends = TileEnds::from(nodes);
    ends.take_output = [&](RowRange rows, const Normalised& tile) { pool(pass, rows.first, tile); };
    network_->forward(pass, ends, workspace);
  } else {
    pool(pass, 0, {nodes});
  }
  return pooled_.matrix().top(pass.nodes.count());
}

void Readout::backward(const Pass& pass, Matrix<const float> gradient, Mixed node_gradient) const {
  if (!network_) return pool_backward(pass, gradient, 0, node_gradient);
  TileEnds ends = TileEnds::back(nodes_, {}, {node_gradient});
  ends.give_output_gradient = [&](RowRange rows, Mixed tile) {
    pool_backward(pass, gradient, rows.first, tile);
    return OutputGradient{tile};
  };
  network_->backward(pass, ends);
}

}  // namespace edgestep
