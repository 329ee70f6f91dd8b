#include "edge_conv/network/input_layer.h"

namespace edgestep {

InputLayer::InputLayer(const LayerSetup& setup, Index features, const NetworkMaps& maps)
    : homophily_(maps.homophily),
      passes_on_(homophily_.empty() && !maps.input_norm && !maps.concatenates_input),
      outputs_(passes_on_ ? Channels::unpadded(features)
                          : Channels::padded(features + std::ssize(homophily_))) {
  if (passes_on_) return;
  const Index nodes = setup.capacity.nodes;
  homophily_columns_ = setup.plan.reserve<Index>("input", std::ssize(homophily_));
  padded_ = setup.plan.reserve<float>("input", nodes, outputs_.columns);
  if (!maps.input_norm) return;
  norm_.emplace(setup, outputs_, 0, maps.input_norm);
  normalised_ = setup.plan.reserve<float>("activations", nodes, outputs_.columns);
  gradient_ = setup.plan.reserve<float>("gradients", setup.training ? nodes : 0, outputs_.columns);
}

void InputLayer::start(Backend& backend) const {
  backend.zero(padded_.view());
  if (!homophily_.empty()) upload(backend, homophily_, homophily_columns_);
}

Matrix<const float> InputLayer::forward(const Pass& pass, Matrix<const float> features) {
  if (passes_on_) return features;
  Backend& backend = pass.backend;
  const Index nodes = pass.nodes.rows();
  const Matrix<float> padded = padded_.matrix().top(nodes);
  backend.copy(features, padded.with_columns(0, features.columns));
  if (!homophily_.empty()) {
    backend.homophily(pass.neighbours,
                      {features, homophily_columns_.view(),
                       padded.with_columns(features.columns, std::ssize(homophily_))});
  }
  if (!norm_) return padded;

  const Matrix<float> out = normalised_.matrix().top(nodes);
  norm_->fit(pass, nodes, [&](Matrix<double> sums) {
    backend.add_products(padded, padded, sums, pass.scratch);
  });
  backend.normalise({padded, norm_->coefficients()}, out, false);
  return out;
}

InputGradient InputLayer::gradient(const Pass& pass) const {
  return {gradient_.matrix().top(norm_ ? pass.nodes.rows() : 0)};
}

void InputLayer::backward(const Pass& pass) const {
  if (!norm_) return;
  norm_->differentiate(pass, [&](Matrix<double> sums) {
    pass.backend.add_products(gradient(pass).matrix, padded_.matrix().top(pass.nodes.rows()), sums,
                              pass.scratch);
  });
}

}  // namespace edgestep
