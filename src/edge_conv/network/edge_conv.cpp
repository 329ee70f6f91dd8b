#include "edge_conv/network/edge_conv.h"

namespace edgestep {

EdgeConv::EdgeConv(Backend& backend, MemoryPlan& plan, const Architecture& architecture,
                   const BatchShape& capacity, bool training, std::optional<Tiling> tiling)
    : EdgeConv(architecture, {backend, plan, layout_, capacity, training,
                              tiling.value_or(Tiling{backend.grain().tile_rows.enough})}) {}

EdgeConv::EdgeConv(const Architecture& architecture, const LayerSetup& setup)
    : backend_(setup.backend),
      output_count_(architecture.outputs),
      layout_(lower_to_maps(architecture)),
      edges_(backend_, setup.plan, architecture.wiring, setup.capacity),
      input_(setup, architecture.features, layout_.maps()),
      stack_(setup, layout_.maps(), input_.outputs()),
      readout_(setup, layout_.maps(), stack_.outputs(), architecture.graph_features,
               architecture.level),
      head_(setup, layout_.maps().head, readout_.outputs(), architecture.level),
      // The readout's two passes lie between the layers' forward and backward passes, so both can
      // use one workspace.
      workspace_(setup.plan.reserve<float>(
          "activations",
          std::max(stack_.workspace_size(), setup.capacity.nodes * readout_.workspace_floats()))),
      rounded_parameters_(setup.plan.reserve<Bfloat16>(
          "weights", backend_.precision() == Precision::bfloat16 ? layout_.size() : 0)),
      scratch_(setup.plan.reserve_scratch(0)) {
  if (!setup.training) return;
  MemoryPlan& plan = setup.plan;
  output_gradient_ = plan.reserve<float>("gradients", architecture.rows(setup.capacity),
                                         Channels::padded(output_count_).columns);
  gradients_ = plan.reserve<float>("gradients", layout_.size());
}

void EdgeConv::start() {
  // No pass writes the gradients' padding.
  backend_.zero(output_gradient_.view());
  backend_.zero(gradients_.view());
  input_.start(backend_);
  readout_.start(backend_);
}

NetworkOutputs EdgeConv::forward(const NetworkInput& input, View<float> parameters,
                                 std::optional<RandomStream> training) {
  const Neighbours neighbours = edges_.load(input);
  const Pass& pass = pass_.emplace(
      Pass{.backend = backend_,
           .neighbours = neighbours,
           .nodes = input.nodes,
           .edges = edges_.by_centre(),
           .parameters = parameters,
           .statistics = parameters.part(layout_.size(), parameters.size - layout_.size()),
           .gradients = gradients_.view(),
           .scratch = scratch_.get(),
           .training = training,
           .rounded_parameters = rounded_parameters_.view()});
  const Matrix<const float> features = timed(backend_, Stage::forward, [&] {
    const View<Bfloat16> rounded = rounded_parameters_.view();
    constexpr Index columns = ParameterLayout::alignment;
    backend_.copy(as_matrix(parameters, rounded.size / columns, columns),
                  as_matrix(rounded, rounded.size / columns, columns));
    return input_.forward(pass, input.features);
  });
  const ConstMixed nodes = stack_.forward(pass, features, workspace_.view());

  const StageRange range(backend_, Stage::forward);
  const Matrix<const float> rows =
      readout_.forward(pass, nodes, input.graph_features, workspace_.view());
  outputs_ = head_.forward(pass, rows, input.batch.graphs).with_columns(0, output_count_);
  return {stack_.last_output(nodes.rows), readout_.pooled(input.batch.size()), outputs_,
          input.node_targets};
}

void EdgeConv::backward(const LossGradient& differentiate) {
  const StageRange range(backend_, Stage::backward);
  const Pass& pass = pass_.value();
  const Index nodes = pass.nodes.rows();
  const Matrix<float> output_gradient = output_gradient_.matrix().top(outputs_.rows);
  differentiate(outputs_, output_gradient);
  readout_.backward(pass, head_.backward(pass, output_gradient), stack_.gradient(nodes));
  stack_.backward(pass, input_.gradient(pass), workspace_.view());
  input_.backward(pass);
}

}  // namespace edgestep
