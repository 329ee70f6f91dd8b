#include "edge_conv/network/layer_stack.h"

namespace edgestep {

LayerStack::LayerStack(const LayerSetup& setup, const EdgeConvSettings& settings,
                       const Channels& inputs)
    : concatenate_(settings.concatenate) {
  Channels all;
  Channels last = inputs;
  Index widest[2] = {};
  for (const EdgeNetwork& network : settings.layers) {
    const Index i = std::ssize(levels_);
    levels_.push_back({{setup, "conv" + std::to_string(i + 1), network, settings, last},
                       std::nullopt,
                       all.columns});
    if (settings.dynamic && i > 0) {
      levels_[i].edges.emplace(setup.backend, setup.plan, setup.capacity,
                               settings.dynamic->empty() ? last.places : *settings.dynamic);
    }
    last = levels_[i].layer.outputs();
    all.append(last);
    widest[i % 2] = std::max(widest[i % 2], last.columns);
  }
  outputs_ = concatenate_ ? all : last;

  const Index nodes = setup.capacity.nodes;
  activations_ = setup.plan.reserve<float>("activations", nodes, all.columns);
  if (!setup.training) return;
  gradients_[0] =
      setup.plan.reserve<float>("gradients", nodes, concatenate_ ? all.columns : widest[0]);
  gradients_[1] = setup.plan.reserve<float>("gradients", nodes, concatenate_ ? 0 : widest[1]);
}

Index LayerStack::workspace_floats() const {
  Index most = 0;
  for (const Level& level : levels_) most = std::max(most, level.layer.workspace_floats());
  return most;
}

Matrix<float> LayerStack::output_of(Index level, Index nodes) const {
  const Index first = levels_[level].first_column;
  const Index columns = levels_[level].layer.outputs().columns;
  if (concatenate_) return activations_.matrix().top(nodes).with_columns(first, columns);
  return {activations_.view().data + first * nodes, nodes, columns};
}

Matrix<float> LayerStack::gradient_of(Index level, Index nodes) const {
  const Index columns = levels_[level].layer.outputs().columns;
  if (!concatenate_) return as_matrix(gradients_[level % 2].view(), nodes, columns);
  return gradient(nodes).with_columns(levels_[level].first_column, columns);
}

Matrix<const float> LayerStack::last_output(Index nodes) const {
  return output_of(std::ssize(levels_) - 1, nodes)
      .with_columns(0, levels_.back().layer.outputs().count());
}

Matrix<float> LayerStack::gradient(Index nodes) const {
  const Index turn = concatenate_ ? 0 : (std::ssize(levels_) - 1) % 2;
  return as_matrix(gradients_[turn].view(), nodes, outputs_.columns);
}

Matrix<const float> LayerStack::forward(const Pass& pass, Matrix<const float> input,
                                        View<float> workspace) {
  const Index nodes = input.rows;
  Pass own = pass;
  for (Index i = 0; i < std::ssize(levels_); ++i) {
    Level& level = levels_[i];
    if (level.edges) own.neighbours = level.edges->find(pass.neighbours, input);
    level.neighbours = own.neighbours;
    const StageRange range(pass.backend, Stage::forward);
    level.layer.forward(own, input, output_of(i, nodes), workspace);
    input = output_of(i, nodes);
  }
  if (concatenate_) return activations_.matrix().top(nodes);
  return input;
}

void LayerStack::backward(const Pass& pass, const InputGradient& input_gradient,
                          View<float> workspace) const {
  const Index nodes = pass.nodes.rows();
  Pass own = pass;
  for (Index i = std::ssize(levels_) - 1; i >= 0; --i) {
    if (i + 1 == std::ssize(levels_) || levels_[i + 1].edges) {
      own.neighbours = levels_[i].neighbours;
      pass.backend.reverse(own.neighbours, pass.reversed, pass.scratch);
    }
    levels_[i].layer.backward(
        own, gradient_of(i, nodes),
        i > 0 ? InputGradient{gradient_of(i - 1, nodes), concatenate_} : input_gradient, workspace);
  }
}

}  // namespace edgestep
