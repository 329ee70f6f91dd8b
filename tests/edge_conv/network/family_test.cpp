#include <cmath>

#include "edge_conv/config/network_config.h"
#include "runtime/context.h"
#include "support/device.h"
#include "support/files.h"
#include "support/graph_sets.h"
#include "support/network_step.h"

namespace edgestep::test {
namespace {

/// These tiles are small enough to cut through centres and graphs.
const StepSettings small_tiles{.tiling = Tiling{17}};

/// A file of configs/, on three features, with k = 3 and these changes.
Architecture configured(const std::string& name, const std::vector<std::string>& changes) {
  std::vector<Value> assignments(changes.size());
  std::transform(changes.begin(), changes.end(), assignments.begin(), parse_assignment);
  const NetworkConfig config = read_network_config(
      Command::train, load_yaml(source_folder() / "configs" / name), assignments);
  return {config.model, {3, 2, config.data.with_self}, 3, 3};
}

Architecture small_dgcnn() {
  return configured("dgcnn.yaml", {"model.widths=[[4], [10], [5]]", "model.node_widths=[17]",
                                   "model.head.widths=[6, 4]"});
}

Architecture small_particle_net() {
  return configured("particle_net.yaml",
                    {"model.widths=[[4, 5, 6], [5, 17, 3]]", "model.head.widths=[6]"});
}

Architecture small_dyn_edge() {
  return configured("dyn_edge.yaml", {"model.widths=[[8, 6], [7, 5]]", "model.node_widths=[7, 5]",
                                      "graph.homophily=[0, 2]", "model.head.widths=[6]"});
}

PlainBatch awkward_graphs(Index coordinates = 2) {
  return random_graphs({9, 0, 1, 3, 6, 0}, 3, coordinates);
}

TEST(FamilyTest, DgcnnPassesFiniteDifferences) {
  check_against_finite_differences(small_dgcnn(), awkward_graphs(), {{}, 0.2F, small_tiles.tiling});
}

TEST(FamilyTest, ParticleNetPassesFiniteDifferences) {
  check_against_finite_differences(small_particle_net(), awkward_graphs(), small_tiles);
}

TEST(FamilyTest, DynEdgePassesFiniteDifferences) {
  check_against_finite_differences(small_dyn_edge(), awkward_graphs(), small_tiles);
}

TEST(FamilyTest, RandomMixturesOfTheOptionsPassFiniteDifferences) {
  RandomSequence random({7});
  const auto coin = [&] { return random.below(2) == 1; };
  for (int trial = 0; trial < (device().name() == "cpu" ? 48 : 8); ++trial) {
    SCOPED_TRACE(trial);
    const Wiring wiring = coin() ? Wiring{3, 2, coin()} : Wiring{};
    EdgeConvSettings settings{
        .layers = {coin() ? 4 : EdgeNetwork::of({4}), coin() ? 3 : EdgeNetwork::of({2, 3})},
        .poolings = {static_cast<Pooling>(random.below(4))},
        .aggregation = coin() ? Pooling::max : static_cast<Pooling>(random.below(4)),
        .activate = static_cast<Activate>(random.below(3)),
        .bias = coin(),
        .batch_norm = coin(),
        .input_norm = coin(),
        .shortcut = coin(),
        .concatenate = coin() ? Concatenate::layers : Concatenate::none};
    if (wiring.k > 0 && coin()) settings.dynamic = {3, 0};
    if (coin()) settings.node_widths = {3, 4};
    check_against_finite_differences({settings, wiring, 3, 3}, awkward_graphs(wiring.coordinates),
                                     {.tiling = Tiling{17, 1, trial % 3, trial % 2 == 1}});
  }
}

/// The first feature has few values, so that some neighbours are equal in it.
PlainBatch with_equal_features(PlainBatch batch) {
  for (Index node = 0; node < batch.nodes(); ++node) {
    float& value = batch.features[node * batch.feature_count];
    value = std::round(value);
  }
  return batch;
}

TEST(FamilyTest, PaddedNeighboursPassFiniteDifferences) {
  const PlainBatch batch = with_equal_features(awkward_graphs());
  for (Architecture architecture : {small_particle_net(), small_dgcnn(), small_dyn_edge(),
                                    Architecture{{.layers = {4, 3}}, {3, 2}, 3, 3}}) {
    architecture.wiring.pads = true;
    check_against_finite_differences(architecture, batch, small_tiles);
  }
}

TEST(FamilyTest, PaddingServesABatchOfOnlySmallGraphsOrOfNone) {
  const Architecture architecture{{.layers = {4}, .batch_norm = true}, {3, 2, false, true}, 3, 3};
  for (const std::vector<Index>& sizes : {std::vector<Index>{1, 0, 0, 0, 1}, {2}, {0}, {4, 5}})
    check_against_finite_differences(architecture, random_graphs(sizes, 3, 2));
}

TEST(FamilyTest, HomophilyAndTheConcatenatedInputPassFiniteDifferences) {
  for (const Wiring wiring : {Wiring{3, 2, true}, Wiring{}}) {
    const EdgeConvSettings settings{.layers = {4, EdgeNetwork::of({2, 3})},
                                    .input_norm = wiring.k > 0,
                                    .shortcut = true,
                                    .concatenate = Concatenate::with_input,
                                    .homophily = {1, 0}};
    check_against_finite_differences({settings, wiring, 3, 3},
                                     with_equal_features(awkward_graphs(wiring.coordinates)));
  }
}

TEST(FamilyTest, EachHiddenLayerHasItsOwnDropout) {
  check_against_finite_differences(
      {{.layers = {4}, .head = {.widths = {6, 5, 4}, .dropout = {0.5, 0, 0.2}}}, {3, 2}, 3, 3},
      awkward_graphs());
}

TEST(FamilyTest, ABatchOfOneGraphOrNodeOrNoneTrains) {
  for (const Architecture& architecture : {small_dgcnn(), small_particle_net()}) {
    for (const Index nodes : {7, 1, 0}) {
      SCOPED_TRACE(nodes);
      check_against_finite_differences(architecture, random_graphs({nodes}, 3, 2));
    }
  }
}

TEST(FamilyTest, BatchNormKeepsItsDigitsFarFromTheOrigin) {
  PlainBatch batch = awkward_graphs();
  for (float& value : batch.features) value += 30;
  check_against_finite_differences({{.layers = {5}, .batch_norm = true}, {3, 2}, 3, 3}, batch);
}

std::vector<float> flat(const Weights& weights) {
  std::vector<float> values;
  for (const auto& named : weights)
    values.insert(values.end(), named.second.values.begin(), named.second.values.end());
  return values;
}

TEST(FamilyTest, TilesChangeOnlyTheRoundingAndWorkersNothing) {
  const bool on_cpu = device().name() == "cpu";
  const PlainBatch batch = random_graphs({on_cpu ? 700 : 90, 0, 100}, 3, 2);
  Architecture architecture = small_particle_net();
  architecture.settings.dynamic.reset();
  architecture.settings.node_widths = {5};
  architecture.settings.poolings = {Pooling::min, Pooling::mean};
  const auto gradients = [&](Tiling tiling) {
    return flat(Step(architecture, batch, {0, 1, 2}, {.tiling = tiling}).gradients);
  };
  const std::vector<float> tiled = gradients({170});
  EXPECT_TRUE(close(tiled, gradients({10'000}), 1e-4));
  if (on_cpu) Context().with_threads(7).execute([&] { EXPECT_TRUE(gradients({170, 7}) == tiled); });
}

TEST(FamilyTest, KeptProductsGiveTheSameBitsAsThoseComputedAgain) {
  // This network's maps both widen and narrow, so a gradient fits in place of only some of the
  // products.
  Architecture uneven =
      configured("particle_net.yaml", {"model.widths=[[4, 17, 3, 18]]", "model.aggregation=max",
                                       "model.head={widths: [6], batch_norm: true}"});
  for (const Architecture& architecture : {uneven, small_dyn_edge()}) {
    for (const Precision precision : stored_precisions()) {
      const auto gradients = [&](Index kept_layers) {
        return flat(
            Step(architecture, random_graphs({9, 0, 5}, 3, 2), {0, 1, 2},
                 {.tiling = Tiling{29, 1, kept_layers, kept_layers > 0}, .precision = precision})
                .gradients);
      };
      EXPECT_EQ(gradients(2), gradients(0));
    }
  }
}

/// The length of the difference, over that of the expected vector.
double relative_error(const std::vector<float>& found, const std::vector<float>& expected) {
  double error = 0;
  double length = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(found.at(i) - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  return std::sqrt(error / length);
}

TEST(FamilyTest, LowerPrecisionsChangeEachNetworksResultsByTheirRoundingAlone) {
  if (stored_precisions().size() == 1) GTEST_SKIP() << "the device has only float32";
  const PlainBatch batch = random_graphs({9, 0, 1, 7, 12, 8}, 3, 2);
  for (Architecture architecture : {configured("detector.yaml", {"model.widths=[5, 20, 7]"}),
                                    small_dgcnn(), small_particle_net(), small_dyn_edge()}) {
    // A rounding could choose other neighbours, or tip a ReLU, which is no small change on so few
    // rows.
    architecture.settings.dynamic.reset();
    architecture.settings.activation_kind = Activation::Kind::tanh;
    architecture.settings.poolings = {Pooling::mean};
    architecture.settings.head.batch_norm = false;
    architecture.wiring.pads = architecture.settings.shortcut;
    const auto step = [&](Precision precision) {
      return Step(architecture, batch, {0, 1, 2, 0, 1, 2},
                  {.tiling = Tiling{64, 1, 1}, .precision = precision});
    };
    const Step exact = step(Precision::float32);
    for (const auto& [precision, most] :
         {std::pair{Precision::bfloat16, 0.05}, {Precision::tf32, 0.005}}) {
      if (precision == Precision::tf32 && device().is_host()) continue;
      const Step rounded = step(precision);
      EXPECT_LT(relative_error(rounded.nodes, exact.nodes), most);
      EXPECT_LT(relative_error(rounded.predicted_logits, exact.predicted_logits), most);
      EXPECT_LT(relative_error(flat(rounded.gradients), flat(exact.gradients)), most);
      if (precision == Precision::bfloat16) {
        EXPECT_EQ(rounded.nodes, coarse(rounded.nodes));
      }
    }
  }
}

TEST(FamilyTest, Bfloat16NearlyHalvesTheMemoryOfKeptProducts) {
  const auto bytes = [](Precision precision) {
    MemoryPlan plan;
    cpu().set_precision(precision);
    const EdgeConv network(cpu(), plan,
                           {configured("particle_net.yaml", {}).settings, {16, 2}, 3, 3},
                           {100, 10'000, 160'000}, true, Tiling{512, 1, 3});
    return static_cast<double>(plan.total_bytes());
  };
  const double rounded = bytes(Precision::bfloat16);
  EXPECT_LT(rounded, 0.56 * bytes(Precision::float32));
}

TEST(FamilyTest, MemoryFollowsTheNodesAndNotTheEdges) {
  const auto bytes = [](Index k) {
    MemoryPlan plan;
    const EdgeConv network(cpu(), plan,
                           {configured("particle_net.yaml", {}).settings, {k, 2}, 3, 3},
                           {1, 10'000, 10'000 * k}, true);
    return plan.total_bytes();
  };
  // Each of three layers has a number for each edge.
  EXPECT_EQ(bytes(116) - bytes(16), Index{3} * 100 * 10'000 * sizeof(Node));
}

}  // namespace
}  // namespace edgestep::test
