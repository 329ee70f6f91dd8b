#include "edge_conv/network/layer_stack.h"

#include <utility>

namespace edgestep {

LayerStack::LayerStack(const LayerSetup& setup, const NetworkMaps& maps, const Channels& inputs)
    : concatenate_(maps.concatenates),
      input_columns_(maps.concatenates_input ? inputs.columns : 0) {
  Channels all = setup.outputs(maps.concatenates_input ? inputs.count() : 0);
  Channels last = inputs;
  Index widest[2] = {};
  for (const LayerMaps& layer : maps.layers) {
    const Index i = std::ssize(layers_);
    const bool keeps = std::ssize(maps.layers) - i <= setup.tiling.kept_layers;
    layers_.push_back({{setup, layer, last, keeps ? Keep::in_own_memory : Keep::nowhere},
                       std::nullopt,
                       all.columns});
    if (const auto& channels = layer.neighbour_channels) {
      layers_[i].edges.emplace(setup.backend, setup.plan, setup.capacity,
                               channels->empty() ? last.places : *channels, last.precision,
                               layer.pads);
    }
    const Index rows = setup.capacity.nodes + (layer.pads ? setup.capacity.graphs : 0);
    workspace_size_ = std::max(workspace_size_, rows * layers_[i].layer.workspace_floats());
    last = layers_[i].layer.outputs();
    all.append(last);
    widest[i % 2] = std::max(widest[i % 2], last.columns);
  }
  outputs_ = concatenate_ ? all : last;

  const Index nodes = setup.capacity.nodes;
  activations_ = setup.plan.reserve("activations", nodes, all.columns, all.precision);
  if (!setup.training) return;
  gradients_[0] =
      setup.plan.reserve("gradients", nodes, concatenate_ ? all.columns : widest[0], all.precision);
  gradients_[1] =
      setup.plan.reserve("gradients", nodes, concatenate_ ? 0 : widest[1], all.precision);
  if (std::ranges::none_of(layers_, [&](const StackedLayer& each) {
        return each.layer.needs_reversed(setup.backend);
      }))
    return;
  reversed_ = setup.plan.reserve<std::byte>("edges", setup.backend.reversed_bytes(setup.capacity));
  setup.plan.reserve_scratch(setup.backend.reverse_scratch_bytes(setup.capacity));
}

Mixed LayerStack::output_of(Index layer, Index nodes) const {
  const Index first = layers_[layer].first_column;
  const Index columns = layers_[layer].layer.outputs().columns;
  if (concatenate_) return activations_.matrix().top(nodes).with_columns(first, columns);
  return {activations_.matrix().address(0, first * nodes), nodes, columns, outputs_.precision};
}

Mixed LayerStack::gradient_of(Index layer, Index nodes) const {
  const Index columns = layers_[layer].layer.outputs().columns;
  if (!concatenate_) return gradients_[layer % 2].matrix().reshaped(nodes, columns);
  return gradient(nodes).with_columns(layers_[layer].first_column, columns);
}

ConstMixed LayerStack::last_output(Index nodes) const {
  return output_of(std::ssize(layers_) - 1, nodes)
      .with_columns(0, layers_.back().layer.outputs().count());
}

Mixed LayerStack::gradient(Index nodes) const {
  const Index turn = concatenate_ ? 0 : (std::ssize(layers_) - 1) % 2;
  return gradients_[turn].matrix().reshaped(nodes, outputs_.columns);
}

ConstMixed LayerStack::forward(const Pass& pass, ConstMixed input, View<float> workspace) {
  const Index nodes = input.rows;
  if (input_columns_ > 0) {
    const StageRange range(pass.backend, Stage::forward);
    pass.backend.copy(input, activations_.matrix().top(nodes).with_columns(0, input_columns_));
  }
  Pass own = pass;
  for (Index i = 0; i < std::ssize(layers_); ++i) {
    StackedLayer& each = layers_[i];
    if (each.edges) own.neighbours = each.edges->find(pass.neighbours, input);
    each.neighbours = own.neighbours;
    const StageRange range(pass.backend, Stage::forward);
    each.layer.forward(own, input, output_of(i, nodes), workspace);
    input = output_of(i, nodes);
  }
  if (concatenate_) return activations_.matrix().top(nodes);
  return input;
}

void LayerStack::backward(const Pass& pass, InputGradient input_gradient,
                          View<float> workspace) const {
  const Index nodes = pass.nodes.rows();
  if (input_columns_ > 0 && input_gradient.is_wanted()) {
    pass.backend.copy(gradient(nodes).with_columns(0, input_columns_), input_gradient.matrix);
    input_gradient.adds = true;
  }
  Pass own = pass;
  own.reversed = reversed_.view();
  bool is_reversed = false;
  for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
    own.neighbours = layers_[i].neighbours;
    if (layers_[i].layer.needs_reversed(pass.backend) && !std::exchange(is_reversed, true))
      pass.backend.reverse(own.neighbours, own.reversed, pass.scratch);
    if (layers_[i].edges) is_reversed = false;
    layers_[i].layer.backward(
        own, gradient_of(i, nodes),
        i > 0 ? InputGradient{gradient_of(i - 1, nodes), concatenate_} : input_gradient, workspace);
  }
}

}  // namespace edgestep
