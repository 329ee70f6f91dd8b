#include "edge_conv/network/edge_layer.h"

#include <utility>

namespace edgestep {
namespace {

EdgeTile edge_tile(const Pass& pass, RowRange edges) {
  const RowRange centres = pass.edges.touching(edges);
  const RowRange graphs = pass.nodes.touching(centres);
  const Index first = pass.nodes.host[graphs.first];
  return {edges.first, centres, {first, pass.nodes.host[graphs.first + graphs.count] - first}};
}

}  // namespace

EdgeLayer::EdgeLayer(const LayerSetup& setup, const LayerMaps& maps, const Channels& inputs,
                     Keep keep)
    : first_(setup, maps, inputs),
      aggregation_(maps.aggregation),
      first_activation_(maps.edge_network.front().activation),
      out_activation_(maps.activation) {
  const Index nodes = setup.capacity.nodes;
  const Index columns = Channels::padded(maps.width()).columns;
  if (maps.is_gather()) {
    // A maximum commutes with every activation, so the gather can apply the outputs' activation.
    if (!maps.shortcut && first_activation_.kind == Activation::Kind::none)
      std::swap(first_activation_, out_activation_);
    gather_winners_ = setup.plan.reserve<Winner>("activations", setup.training ? nodes : 0,
                                                 setup.backend.winner_columns(columns));
    const Precision gradients = first_.has_batch_norm() ? Precision::float32 : first_.precision();
    setup.plan.reserve_scratch(setup.backend.gather_max_scratch_bytes(
        setup.capacity, columns, setup.training ? std::optional(gradients) : std::nullopt));
    if (maps.shortcut)
      gathered_ = setup.plan.reserve("activations", nodes, columns, outputs().precision);
  } else {
    const std::vector rest(maps.edge_network.begin() + 1, maps.edge_network.end());
    rest_.emplace(setup, rest, first_.outputs(), setup.capacity.edges, keep);
    if (has_winners(aggregation_)) {
      tile_winners_ = setup.plan.reserve<Node>("activations", nodes, columns);
    }
  }
  if (maps.shortcut) shortcut_.emplace(setup, std::vector{*maps.shortcut}, inputs, nodes, keep);
  workspace_floats_ = (setup.training && is_repeated() ? 2 : 1) * first_.workspace_floats();
}

Maxima EdgeLayer::maxima() const {
  const Matrix<Winner> winners = gather_winners_.matrix();
  return {first_activation_, shortcut_ ? gathered_.matrix().top(out_.rows) : out_,
          winners.top(std::min(winners.rows, out_.rows))};
}

TileEnds EdgeLayer::edge_ends(const Pass& pass, const Messages& messages) const {
  return {pass.edges.rows(), [this, &pass, messages](RowRange edges, Mixed workspace) {
            pass.backend.expand(pass.neighbours, edge_tile(pass, edges), messages,
                                first_activation_, workspace);
            return workspace;
          }};
}

void EdgeLayer::forward(const Pass& pass, ConstMixed input, Mixed out, View<float> workspace) {
  input_ = input;
  out_ = out;
  const Messages messages = first_.forward(pass, input, workspace);
  if (rest_) {
    TileEnds ends = edge_ends(pass, messages);
    ends.take_output = [&](RowRange edges, const Normalised& tile) {
      pass.edges.pool(pass.backend, aggregation_, tile_winners_.matrix(), edges.first, tile, out);
    };
    rest_->forward(pass, ends);
  } else {
    pass.backend.gather_max(pass.neighbours, messages, maxima(), pass.scratch);
    if (shortcut_) pass.backend.copy(maxima().out, out);
  }

  if (shortcut_) {
    TileEnds ends = TileEnds::from(input);
    ends.take_output = [&](RowRange nodes, const Normalised& tile) {
      pass.backend.normalise(tile, out.with_rows(nodes), true);
    };
    shortcut_->forward(pass, ends);
  }
  pass.backend.activate(out_activation_, out);
}

void EdgeLayer::scatter_by_tiles(const Pass& pass, ConstMixed gradient,
                                 View<float> gradient_workspace, View<float> workspace) const {
  Backend& backend = pass.backend;
  backend.zero(gradient_workspace);
  TileEnds ends = edge_ends(pass, first_.repeat(pass, workspace));
  ends.give_output_gradient = [&](RowRange edges, Mixed) {
    return pass.edges.gradient_of(edges, aggregation_, tile_winners_.matrix(), gradient);
  };
  ends.take_input_gradient = [&](RowRange edges, ConstMixed input, ConstMixed tile) {
    backend.collect(pass.neighbours, pass.reversed, edge_tile(pass, edges),
                    {first_activation_, input, tile}, first_.gradients_in(gradient_workspace));
  };
  rest_->backward(pass, ends);
}

void EdgeLayer::backward(const Pass& pass, Mixed gradient, InputGradient input_gradient,
                         View<float> workspace) const {
  pass.backend.activation_backward(out_activation_, out_, gradient);
  if (shortcut_) {
    shortcut_->backward(pass, TileEnds::back(input_, gradient, input_gradient));
    input_gradient.adds = true;
  }

  const auto scatter = [&](const MixedGradients& out) {
    pass.backend.scatter_max(pass.neighbours, pass.reversed, maxima(), gradient, out, pass.scratch);
  };
  if (!is_repeated()) {
    scatter(first_.operands_in(workspace));
    return first_.backward_from_operands(pass, workspace, input_gradient);
  }

  const Index half = first_.workspace_floats() * (out_.rows + pass.neighbours.padding_rows());
  const View<float> gradient_workspace = workspace.part(0, half);
  workspace = workspace.part(half, workspace.size - half);
  if (rest_) {
    scatter_by_tiles(pass, gradient, gradient_workspace, workspace);
  } else {
    const auto [own, relative] = first_.gradients_in(gradient_workspace);
    scatter({own, relative});
  }
  first_.backward(pass, gradient_workspace, input_gradient, workspace);
}

}  // namespace edgestep
