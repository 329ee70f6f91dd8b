#include "edge_conv/network/edge_map.h"

namespace edgestep {
namespace {

Norm make_norm(const LayerSetup& setup, const LayerMaps& layer) {
  const LinearMap& map = layer.edge_network.front();
  const Index biases = layer.theta ? 2 : 1;
  return {setup, Channels::padded(map.width), map.has_bias ? biases : 0, map.norm};
}

}  // namespace

EdgeMap::EdgeMap(const LayerSetup& setup, const LayerMaps& layer, const Channels& inputs)
    : outputs_(setup.outputs(layer.edge_network.front().width)),
      precision_(inputs.precision),
      spare_floats_(setup.tiling.spreads_rows ? row_alignment : 0),
      weights_(setup.layout.reserve(2 * outputs_.columns, inputs.columns)),
      norm_(make_norm(setup, layer)) {
  const LinearMap& map = layer.edge_network.front();
  const Index width = outputs_.columns;
  if (layer.theta) {
    const auto bias = [&](Index row) { return norm_.biases().with_rows(row, map.has_bias); };
    setup.name_linear(*layer.theta, weights_.with_rows(width, width), bias(1), inputs, outputs_,
                      -1);
    setup.name_linear(map.name, weights_, bias(0), inputs, outputs_);
  } else {
    // The tensor's columns for the difference lie in the lower half of the block.
    Channels both = inputs;
    for (const Index place : inputs.places) both.places.push_back(width * inputs.columns + place);
    setup.name_linear(map.name, weights_, norm_.biases(), both, outputs_);
  }
  setup.plan.reserve_scratch(
      setup.product_scratch_bytes(setup.capacity.nodes, inputs.columns, weights_.rows));
  if (setup.training && has_batch_norm())
    setup.plan.reserve_scratch(setup.backend.message_norm_scratch_bytes(setup.capacity, width));
}

Mixed EdgeMap::parts_in(View<float> workspace, Precision precision) const {
  const Index spare = spare_floats_ * Index{sizeof(float)} / bytes_of(precision);
  return Mixed(workspace.data, input_.rows, weights_.rows + spare, precision)
      .with_columns(0, weights_.rows);
}

MessageGradients EdgeMap::gradients_in(View<float> gradient_workspace) const {
  const Matrix<float> parts = parts_in(gradient_workspace).as<float>();
  const Index width = outputs_.columns;
  return {parts.with_columns(0, width), parts.with_columns(width, width)};
}

MixedGradients EdgeMap::operands_in(View<float> gradient_workspace) const {
  const Mixed parts = parts_in(gradient_workspace, precision_);
  const Index width = outputs_.columns;
  return {parts.with_columns(0, width), parts.with_columns(width, width)};
}

Messages EdgeMap::multiply(const Pass& pass, View<float> workspace) const {
  pass.backend.gemm({input_, pass.weights(weights_, precision_), false, true}, parts_in(workspace),
                    pass.scratch);
  if (const Index rows = pass.neighbours.padding_rows(); rows > 0)
    pass.backend.zero(workspace.part(input_.rows * workspace_floats(), rows * workspace_floats()));
  const auto [own, relative] = gradients_in(workspace);
  return {own, relative,
          has_batch_norm() ? Matrix<const float>() : norm_.biases().in(pass.parameters)};
}

// Both parts take the whole affine map, whose constant cancels in the difference of two relatives.
// A negative scale is then inside the maximum, where it belongs.
void EdgeMap::normalise(const Pass& pass, View<float> workspace) const {
  const auto [own, relative] = gradients_in(workspace);
  const Index sources = relative.rows + pass.neighbours.padding_rows();
  for (const Matrix<float> part : {own, relative.top(sources)}) {
    pass.backend.normalise({part, norm_.coefficients()}, part, false);
  }
}

Messages EdgeMap::forward(const Pass& pass, ConstMixed input, View<float> workspace) {
  input_ = input;
  const Messages messages = multiply(pass, workspace);
  if (!has_batch_norm()) return messages;
  norm_.fit(pass, pass.edges.rows(), [&](Matrix<double> sums) {
    pass.backend.add_message_moments(pass.neighbours, messages, sums, pass.scratch);
  });
  normalise(pass, workspace);
  return messages;
}

Messages EdgeMap::repeat(const Pass& pass, View<float> workspace) const {
  const Messages messages = multiply(pass, workspace);
  if (has_batch_norm()) normalise(pass, workspace);
  return messages;
}

void EdgeMap::backward(const Pass& pass, View<float> gradient_workspace,
                       const InputGradient& input_gradient, View<float> workspace) const {
  Backend& backend = pass.backend;
  const MessageGradients gradients = gradients_in(gradient_workspace);
  if (has_batch_norm()) {
    // A message is linear in its parts, so its sums over edges are sums over nodes.
    const Messages messages = multiply(pass, workspace);
    norm_.differentiate(pass, [&](Matrix<double> sums) {
      backend.add_products(gradients.relative, messages.relative, sums, pass.scratch);
      // The relatives' gradients add up to 0, but only together with the padding's, which are not
      // kept.
      backend.zero(View<double>{sums.row(0), sums.columns});
      backend.add_products(gradients.own, messages.own, sums, pass.scratch);
    });
    backend.message_norm_backward(pass.neighbours, pass.reversed, messages, norm_.coefficients(),
                                  gradients, pass.scratch);
  }
  if (precision_ == Precision::bfloat16) {
    backend.copy(parts_in(gradient_workspace), parts_in(workspace, precision_));
    gradient_workspace = workspace;
  }
  backward_from_operands(pass, gradient_workspace, input_gradient);
}

void EdgeMap::backward_from_operands(const Pass& pass, View<float> gradient_workspace,
                                     const InputGradient& input_gradient) const {
  Backend& backend = pass.backend;
  const Matrix<float> biases = norm_.biases().in(pass.gradients);
  if (!has_batch_norm() && biases.rows > 0) {
    backend.sum_rows(operands_in(gradient_workspace).own, biases.row(0), pass.scratch);
    backend.copy(biases.top(1), biases.with_rows({1, biases.rows - 1}));
  }

  const Mixed parts = parts_in(gradient_workspace, precision_);
  backend.gemm({parts, input_, true}, weights_.in(pass.gradients), pass.scratch);
  if (!input_gradient.is_wanted()) return;
  backend.gemm(
      {.a = parts, .b = pass.weights(weights_, precision_), .accumulate = input_gradient.adds},
      input_gradient.matrix, pass.scratch);
}

}  // namespace edgestep
