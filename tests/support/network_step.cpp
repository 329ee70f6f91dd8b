#include "support/network_step.h"

#include "support/device.h"
#include "support/plain_network.h"

namespace edgestep::test {
namespace {

constexpr RandomStream dropout_stream{5, RandomUse::dropout};

Weights random_weights(const ParameterLayout& layout) {
  Weights weights = layout.initial_weights(3);
  unsigned seed = 0;
  for (auto& [name, variance] : weights) {
    if (!name.ends_with(".running_var")) continue;
    const std::string module = name.substr(0, name.rfind('.'));
    const Index size = variance.shape[0];
    variance.values = random_floats(size, 0.5, 2, ++seed);
    for (const char* other : {".weight", ".bias", ".running_mean"}) {
      weights.at(module + other).values = random_floats(size, -1, 1, ++seed);
    }
  }
  return weights;
}

Doubles as_doubles(const Weights& weights) {
  Doubles doubles;
  for (const auto& [name, tensor] : weights)
    doubles[name].assign(tensor.values.begin(), tensor.values.end());
  return doubles;
}

/// What dropout makes of ones, in each hidden layer.
std::vector<Dense> dropout_factors(const HeadSettings& head, const PlainBatch& batch) {
  std::vector<Dense> factors;
  for (const Index width : head.widths) {
    const Index layer = std::ssize(factors);
    const Index columns = round_up(width, row_alignment);
    std::vector<float> ones(batch.size() * columns, 1);
    const Matrix<float> rows = as_matrix(view_of(ones), batch.size(), columns);
    cpu().dropout(
        {static_cast<float>(head.dropout_of(layer)), dropout_stream, layer, view_of(batch.graphs)},
        rows);
    Dense& of_layer = factors.emplace_back();
    for (Index i = 0; i < rows.rows; ++i) of_layer.emplace_back(rows.row(i), rows.row(i) + width);
  }
  return factors;
}

}  // namespace

Step::Step(const Architecture& architecture, const PlainBatch& batch,
           const std::vector<int>& labels, StepSettings settings)
    : weights(std::move(settings.weights)) {
  Backend& backend = settings.backend != nullptr ? *settings.backend : device();
  const Index edges = std::ssize(batch.sources) + batch.nodes() * architecture.wiring.k;
  MemoryPlan plan;
  backend.set_precision(settings.precision);
  EdgeConv network(backend, plan, architecture, {batch.size(), batch.nodes(), edges}, true,
                   settings.tiling);
  backend.set_precision(Precision::float32);
  const ParameterLayout& layout = network.layout();
  const Buffer<float> parameters = plan.reserve<float>("test", layout.size_with_statistics());
  const Buffer<float> targets = plan.reserve<float>("test", batch.size(), 1);
  const Buffer<float> shares = plan.reserve<float>("test", batch.size());
  const Buffer<float> class_weights = plan.reserve<float>("test", architecture.outputs);
  const Buffer<float> terms = plan.reserve<float>("test", batch.size(), LossRows::terms);
  plan.allocate(backend);
  network.start();

  if (weights.empty()) weights = random_weights(layout);
  upload(backend, layout.pack(weights, "test"), parameters);
  upload(backend, std::vector<float>(labels.begin(), labels.end()), targets);
  upload(backend, std::vector(batch.size(), 1 / static_cast<float>(batch.size())), shares);
  upload(backend, std::vector<float>(architecture.outputs, 1), class_weights);
  LoadedBatch loaded(backend, batch);
  const NetworkInput input = loaded.load();
  const NetworkOutputs outputs = network.forward(input, parameters.view(), dropout_stream);
  nodes = fetch(outputs.nodes, backend);
  pooled =
      fetch(outputs.graphs.with_columns(0, network.pooled_channels().places.back() + 1), backend);
  logits = fetch(outputs.head, backend);
  network.backward([&](Matrix<const float> rows, Matrix<float> gradient) {
    backend.cross_entropy(
        {{rows, targets.matrix(), shares.view()}, class_weights.view(), settings.label_smoothing},
        gradient, terms.matrix());
  });
  for (const float part : fetch(terms.matrix().with_columns(0, 1), backend)) loss += part;
  gradients = layout.unpack(fetch(network.gradients(), backend));
  weights_after = layout.unpack(fetch(parameters.view(), backend));
  predicted_logits = fetch(network.forward(input, parameters.view()).head, backend);
}

void check_against_finite_differences(const Architecture& architecture, const PlainBatch& batch,
                                      const StepSettings& settings) {
  std::vector<int> labels(batch.size());
  for (Index graph = 0; graph < batch.size(); ++graph) labels[graph] = static_cast<int>(graph % 3);
  const Step step(architecture, batch, labels, settings);

  std::vector<double> predicted;
  for (const auto& row :
       PlainNetwork{architecture, as_doubles(step.weights_after)}.logits(batch, false)) {
    predicted.insert(predicted.end(), row.begin(), row.end());
  }
  EXPECT_TRUE(close(step.predicted_logits, predicted, 1e-4));

  PlainNetwork plain{architecture, as_doubles(step.weights)};
  const std::vector<Dense> kept = dropout_factors(architecture.settings.head, batch);
  const auto loss = [&] {
    return mean_cross_entropy(plain.logits(batch, true, kept), labels, settings.label_smoothing);
  };
  EXPECT_NEAR(step.loss, loss(), 1e-5 * step.loss);

  std::vector<double> expected;
  std::vector<float> found;
  for (const auto& [name, gradient] : step.gradients) {
    for (double& value : plain.weights.at(name)) {
      constexpr double nudge = 1e-7;
      const double middle = std::exchange(value, value + nudge);
      const double above = loss();
      value = middle - nudge;
      expected.push_back((above - loss()) / (2 * nudge));
      value = middle;
    }
    found.insert(found.end(), gradient.values.begin(), gradient.values.end());
  }
  EXPECT_TRUE(close(found, expected, 1e-4));
}

}  // namespace edgestep::test
