#include <cmath>

#include "edge_conv/config/classifier_config.h"
#include "runtime/context.h"
#include "support/device.h"
#include "support/files.h"
#include "support/graph_sets.h"
#include "support/network_step.h"

namespace edgestep::test {
namespace {

/// Small enough to cut through centres and graphs.
const StepSettings small_tiles{.tiling = Tiling{17}};

/// A file of configs/, on three features, with k = 3 and these changes.
Architecture configured(const std::string& name, const std::vector<std::string>& changes) {
  std::vector<Value> assignments(changes.size());
  std::transform(changes.begin(), changes.end(), assignments.begin(), parse_assignment);
  const ClassifierConfig config = read_classifier_config(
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
                                      "model.head.widths=[6]"});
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
        .concatenate = coin()};
    if (wiring.k > 0 && coin()) settings.dynamic = {3, 0};
    if (coin()) settings.node_widths = {3, 4};
    check_against_finite_differences({settings, wiring, 3, 3}, awkward_graphs(wiring.coordinates),
                                     small_tiles);
  }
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

TEST(FamilyTest, TilesChangeOnlyTheRoundingAndLanesNothing) {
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
