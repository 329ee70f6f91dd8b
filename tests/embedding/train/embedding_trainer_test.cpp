#include "embedding/train/embedding_trainer.h"

#include "runtime/context.h"
#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

EmbeddingTraining small_training(Method method, Index epochs) {
  return {{12, 3, {Objective::balanced, 0.1, 2}, method}, OptimiserKind::adamw, epochs, 0.05, 0.1};
}

Embeddings fit(
    const Graph& graph, const EmbeddingTraining& settings,
    const EpochObserver& observe = [](const Epoch&) {}) {
  return EmbeddingTrainer(device(), graph, settings).run(observe);
}

TEST(EmbeddingTrainerTest, EveryMethodAndOptimiserLowersTheLoss) {
  const Graph graph = awkward_graph(30, {.directed = true, .weighted = true});
  for (const Method method : {Method::sampled, Method::exact}) {
    for (const OptimiserKind optimiser : {OptimiserKind::adamw, OptimiserKind::percent_delta}) {
      EmbeddingTraining settings = small_training(method, 20);
      settings.optimiser = optimiser;
      settings.learning_rate = optimiser == OptimiserKind::adamw ? 0.1 : 0.5;
      settings.model.slices = 2;
      std::vector<double> losses;
      fit(graph, settings, [&](const Epoch& epoch) { losses.push_back(epoch.loss); });
      ASSERT_EQ(losses.size(), 20);
      EXPECT_LT(losses.back(), 0.8 * losses.front());
    }
  }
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
    for (const OptimiserKind optimiser : {OptimiserKind::adamw, OptimiserKind::percent_delta}) {
      EmbeddingTraining settings = small_training(method, method == Method::exact ? 2 : 5);
      settings.optimiser = optimiser;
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
    for (const OptimiserKind optimiser : {OptimiserKind::adamw, OptimiserKind::percent_delta}) {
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
