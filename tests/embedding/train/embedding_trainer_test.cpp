#include "embedding/embedders/watch_your_step/embedding_trainer.h"

#include <cmath>
#include <iostream>
#include <numeric>
#include "embedding/embedders/watch_your_step/watch_your_step_embedder.h"
#include "embedding/embedding_config.h"
#include "runtime/context.h"
#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

constexpr std::array optimisers{OptimiserKind::adamw, OptimiserKind::row_rms,
                                OptimiserKind::percent_delta};

EmbeddingTraining small_training(Method method, Index epochs) {
  return {{12, 3, {Objective::balanced, 0.1, 2}, method}, OptimiserKind::adamw, epochs, 0.05, 0.1};
}

Embeddings fit(
    const Graph& graph, const EmbeddingTraining& settings,
    const EpochObserver& observe = [](const Epoch&) {}) {
  Embeddings embeddings = EmbeddingTrainer(device(), graph, settings).run(observe);
  embeddings.fetch(graph.nodes);
  return embeddings;
}

TEST(EmbeddingTrainerTest, EveryMethodAndOptimiserLowersTheLoss) {
  const Graph graph = awkward_graph(30, {.directed = true, .weighted = true});
  for (const Method method : {Method::sampled, Method::exact}) {
    for (const OptimiserKind optimiser : optimisers) {
      EmbeddingTraining settings = small_training(method, 20);
      settings.optimiser = optimiser;
      settings.learning_rate = optimiser == OptimiserKind::percent_delta ? 0.5 : 0.1;
      settings.model.slices = 2;
      std::vector<double> losses;
      fit(graph, settings, [&](const Epoch& epoch) { losses.push_back(epoch.loss); });
      ASSERT_EQ(losses.size(), 20);
      EXPECT_LT(losses.back(), 0.8 * losses.front());
    }
  }
}

TEST(EmbeddingTrainerTest, TheSpectralStartGivesEachCliqueOneRowOfTheSameLength) {
  EmbeddingTraining settings = small_training(Method::sampled, 0);
  settings.start = Start::spectral;
  const Embeddings start =
      fit({6, false, {{0, 1}, {0, 2}, {1, 2}, {3, 4}, {3, 5}, {4, 5}}}, settings);
  const auto half = [&](Index node, Index side) {
    const float* const first = start.matrix().row(node) + 6 * side;
    return std::vector(first, first + 6);
  };
  for (Index node = 0; node < 6; ++node) {
    const std::vector<float> left = half(node, 0);
    EXPECT_EQ(left, half(node, 1));
    EXPECT_NEAR(std::inner_product(left.begin(), left.end(), left.begin(), 0.0), 0.7 * 0.7, 1e-5);
    EXPECT_EQ(static_cast<bool>(close(left, half(0, 0))), node < 3);
  }
}

// The right table of so many nodes is updated in two blocks.
TEST(EmbeddingTrainerTest, Bfloat16TablesTrainAlmostAsFloat32OnesDo) {
  EmbeddingTraining settings = small_training(Method::sampled, 2);
  settings.optimiser = OptimiserKind::row_rms;
  settings.start = Start::spectral;
  const Graph graph = awkward_graph(emulator_counters() ? 60 : 40'000, {});
  const Embeddings exact = fit(graph, settings);
  device().set_precision(Precision::bfloat16);
  const Embeddings rounded = fit(graph, settings);
  device().set_precision(Precision::float32);
  EXPECT_EQ(rounded.values, coarse(rounded.values));
  double error = 0;
  for (std::size_t i = 0; i < exact.values.size(); ++i)
    error += std::abs(rounded.values[i] - exact.values[i]);
  EXPECT_LT(error / static_cast<double>(exact.values.size()), 0.005);
}

TEST(EmbeddingTrainerTest, SixtyFiveMillionNodesAndTheirEdgesFitEightyGigabytes) {
  constexpr Index nodes = 65'000'000;
  const EmbeddingConfig asked = read_embedding_config(
      Command::train,
      parse_yaml(
          "{data: {edges: g}, model: {kind: watch_your_step, dimension: 128}, run: {output: o}}",
          "a test"),
      {});
  const EmbeddingConfig config = resolve(asked, {nodes, 1'800'000'000});
  const EmbeddingTraining settings =
      dynamic_cast<const WatchYourStepEmbedder&>(*config.embedder).training(config);
  // Rounding up adds less than one walk to a source, and a slice may have a little over its share.
  const Index walks = nodes * (std::llround(settings.model.sampling.walks) + 1);
  const TrainingSize size{{nodes, 1'800'000'000}, walks, walks / settings.model.slices * 11 / 10};
  const auto planned = [&](Precision precision) {
    device().set_precision(precision);
    return plan_training(device(), size, settings).total_bytes() + device().overhead_bytes();
  };
  const Index narrow = planned(Precision::bfloat16);
  const Index wide = planned(Precision::float32);
  std::cout << "planned bytes: " << wide << " in float32, and " << narrow << " in bfloat16\n";
  EXPECT_LT(wide, 80e9);
  EXPECT_GT(wide - narrow, 0.9 * nodes * 128 * 2);
}

TEST(EmbeddingTrainerTest, TrainsWhenASliceHasNoWalk) {
  EmbeddingTraining settings = small_training(Method::sampled, 2);
  settings.model.slices = 3;
  EXPECT_THAT(fit({3, true, {{0, 1}}}, settings).values,
              testing::Each(testing::AllOf(testing::Gt(-1), testing::Lt(1), testing::Ne(0))));
}

TEST(EmbeddingTrainerTest, DivergenceIsAnError) {
  EmbeddingTraining settings = small_training(Method::sampled, 10);
  settings.learning_rate = 1e6;
  EXPECT_THAT([&] { fit(awkward_graph(20, {}), settings); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("lower train.learning_rate")));
}

TEST(EmbeddingTrainerTest, OneSeedGivesTheSameBitsOnOneTwoAndSevenThreads) {
  if (device().name() != "cpu") GTEST_SKIP() << "threads concern the CPU";
  const Graph graph = awkward_graph(1500, {.weighted = true});
  for (const Method method : {Method::sampled, Method::exact}) {
    for (const OptimiserKind optimiser : optimisers) {
      EmbeddingTraining settings = small_training(method, method == Method::exact ? 2 : 5);
      settings.optimiser = optimiser;
      if (optimiser == OptimiserKind::row_rms) settings.start = Start::spectral;
      settings.model.dimension = optimiser == OptimiserKind::adamw ? 128 : 22;
      const auto fit_on = [&](int threads) {
        Embeddings result;
        Context().with_threads(threads).execute([&] { result = fit(graph, settings); });
        return std::pair(result.values, result.attention);
      };
      const auto alone = fit_on(1);
      EXPECT_TRUE(fit_on(2) == alone);
      EXPECT_TRUE(fit_on(7) == alone);
      settings.model.sampling.seed = 1;
      EXPECT_FALSE(fit_on(2) == alone);
    }
  }
}

TEST(EmbeddingTrainerTest, AnEpochStaysOnTheDeviceButForItsLoss) {
  if (!emulator_counters()) GTEST_SKIP() << "only the emulator counts calls";

  for (const Method method : {Method::sampled, Method::exact}) {
    for (const OptimiserKind optimiser : optimisers) {
      EmbeddingTraining settings = small_training(method, 2);
      settings.optimiser = optimiser;
      settings.model.slices = 3;
      std::vector<emulator::Counters> counts;
      fit(awkward_graph(50, {}), settings,
          [&](const Epoch&) { counts.push_back(emulator_counters().value()); });
      EXPECT_EQ(counts[1].allocations, counts[0].allocations);
      EXPECT_EQ(counts[1].bytes_to_device, counts[0].bytes_to_device);
      EXPECT_EQ(counts[1].bytes_to_host - counts[0].bytes_to_host, sizeof(double));
      EXPECT_EQ(counts[1].synchronisations - counts[0].synchronisations, 1);
      EXPECT_LE(counts[1].launches - counts[0].launches, 3 * 22);
    }
  }
}

}  // namespace
}  // namespace edgestep::test
