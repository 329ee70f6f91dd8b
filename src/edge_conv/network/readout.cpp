#include "edge_conv/network/readout.h"

namespace edgestep {

Readout::Readout(const LayerSetup& setup, const NetworkMaps& maps, const Channels& inputs,
                 Index graph_features, Level level) {
  const BatchShape& capacity = setup.capacity;
  if (!maps.node_network.empty())
    network_.emplace(setup, maps.node_network, inputs, capacity.nodes, Keep::in_workspace);
  const Channels& each = network_ ? network_->outputs() : inputs;
  for (const Pooling kind : maps.poolings) {
    const Index graphs = has_winners(kind) ? capacity.graphs : 0;
    parts_.push_back(
        {kind, pooled_.columns, setup.plan.reserve<Node>("activations", graphs, each.columns)});
    pooled_.append(each);
  }
  Channels of_graph = pooled_;
  of_graph.append(Channels::padded(graph_features));
  graph_rows_ = setup.plan.reserve<float>("activations", capacity.graphs, of_graph.columns);

  bypasses_network_ = network_ && maps.node_network_only_pools;
  if (level == Level::node) outputs_.append(bypasses_network_ ? inputs : each);
  own_columns_ = outputs_.columns;
  outputs_.append(of_graph);
  if (level == Level::graph) return;
  node_rows_ = setup.plan.reserve<float>("activations", capacity.nodes, outputs_.columns);
  pooled_gradient_ =
      setup.plan.reserve<float>("gradients", setup.training ? capacity.graphs : 0, pooled_.columns);
}

// No pass writes the padding of the graphs' features.
void Readout::start(Backend& backend) const { backend.zero(graph_rows_.view()); }

void Readout::take_tile(const Pass& pass, Index first_node, const Normalised& tile) const {
  for (const Part& part : parts_) {
    pass.nodes.pool(pass.backend, part.kind, part.winners.matrix(), first_node, tile,
                    graph_rows_.matrix().with_columns(part.first_column, tile.z.columns));
  }
  if (own_columns_ == 0 || bypasses_network_) return;
  pass.backend.normalise(
      tile, node_rows_.matrix().with_rows({first_node, tile.z.rows}).with_columns(0, own_columns_),
      false);
}

void Readout::give_tile_gradient(const Pass& pass, Matrix<const float> gradient, Index first_node,
                                 Mixed tile) const {
  const RowRange rows{first_node, tile.rows};
  const bool has_own = own_columns_ > 0 && !bypasses_network_;
  if (has_own) pass.backend.copy(gradient.with_rows(rows).with_columns(0, own_columns_), tile);
  if (own_columns_ > 0) gradient = pooled_gradient_.matrix();
  for (const Part& part : parts_) {
    const auto [groups, pool] =
        pass.nodes.gradient_of(rows, part.kind, part.winners.matrix(),
                               gradient.with_columns(part.first_column, tile.columns));
    pass.backend.pool_backward(pool, groups, tile, has_own || part.first_column > 0);
  }
}

Matrix<const float> Readout::forward(const Pass& pass, ConstMixed nodes,
                                     Matrix<const float> graph_features, View<float> workspace) {
  nodes_ = nodes;
  if (network_) {
    TileEnds ends = TileEnds::from(nodes);
    ends.take_output = [&](RowRange rows, const Normalised& tile) {
      take_tile(pass, rows.first, tile);
    };
    network_->forward(pass, ends, workspace);
  } else {
    take_tile(pass, 0, {nodes});
  }
  const Matrix<float> graph_rows = graph_rows_.matrix().top(pass.nodes.count());
  if (graph_features.size() > 0)
    pass.backend.copy(graph_features,
                      graph_rows.with_columns(pooled_.columns, graph_features.columns));
  if (own_columns_ == 0) return graph_rows;

  // Giving each node its graph's row is the backward pass of a sum, and the other way round.
  const Matrix<float> node_rows = node_rows_.matrix().top(nodes.rows);
  if (bypasses_network_) pass.backend.copy(nodes, node_rows.with_columns(0, own_columns_));
  if (graph_rows.columns > 0) {
    const auto [groups, pool] =
        pass.nodes.gradient_of({0, nodes.rows}, Pooling::sum, {}, graph_rows);
    pass.backend.pool_backward(pool, groups,
                               node_rows.with_columns(own_columns_, graph_rows.columns), false);
  }
  return node_rows;
}

void Readout::backward(const Pass& pass, Matrix<const float> gradient, Mixed node_gradient) const {
  if (own_columns_ > 0 && !parts_.empty()) {
    pass.nodes.pool(pass.backend, Pooling::sum, {}, 0,
                    {gradient.with_columns(own_columns_, pooled_.columns)},
                    pooled_gradient_.matrix());
  }
  if (!network_) return give_tile_gradient(pass, gradient, 0, node_gradient);
  if (bypasses_network_) pass.backend.copy(gradient.with_columns(0, own_columns_), node_gradient);
  TileEnds ends = TileEnds::back(nodes_, {}, {node_gradient, bypasses_network_});
  ends.give_output_gradient = [&](RowRange rows, Mixed tile) {
    give_tile_gradient(pass, gradient, rows.first, tile);
    return OutputGradient{tile};
  };
  network_->backward(pass, ends);
}

}  // namespace edgestep
