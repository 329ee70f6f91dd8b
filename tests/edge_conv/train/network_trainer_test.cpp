#include "edge_conv/train/network_trainer.h"

#include <algorithm>
#include <numeric>

#include "edge_conv/tasks/classification_metrics.h"
#include "runtime/context.h"
#include "support/device.h"
#include "support/files.h"
#include "support/graph_sets.h"

namespace edgestep::test {
namespace {

/// A trainer on random graphs whose class is their number modulo 3, and is added to a feature.
struct Training {
  Training(const std::vector<Index>& sizes, const NetworkTraining& settings,
           std::optional<Index> limit = std::nullopt, Index k = 4, const TaskSettings& loss = {})
      : set(make_graphs(sizes, k)),
        split{set.all().graphs},
        classes(make_classes(set.size())),
        task(labelled(set, classes), {{"0", "1", "2"}}, loss) {
    task.calibrate(
        [&](const auto& visit) { task.targets().for_each_sample({view_of(split.train)}, visit); });
    const Architecture architecture{{{8, 20}}, {k, set.coordinate_count()}, 3, 3};
    const auto reserve = [&](MemoryPlan& plan, const MicroBatching& tried) {
      trainer.emplace(device(), plan, set, task, architecture, tried, settings);
    };
    batching = choose_micro_batching(device(), {set, view_of(split.train), architecture.wiring,
                                                settings.batch_size, limit, reserve});
    MemoryPlan plan;
    reserve(plan, batching);
    bytes = device().footprint(plan) - device().thread_bytes();
    plan.allocate(device());
    start = runner().layout().pack(runner().layout().initial_weights(0), "test");
  }

  static std::vector<int> make_classes(Index graphs) {
    std::vector<int> all(graphs);
    for (int graph = 0; graph < graphs; ++graph) all[graph] = graph % 3;
    return all;
  }

  static PlainBatch make_graphs(const std::vector<Index>& sizes, Index k) {
    PlainBatch all = random_graphs(sizes, 3, k > 0 ? 3 : 0);
    for (Index graph = 0; graph < all.size(); ++graph) {
      for (Index node = all.graph_offsets[graph]; node < all.graph_offsets[graph + 1]; ++node)
        all.features[3 * node] += static_cast<float>(graph % 3 - 1);
    }
    return all;
  }

  NetworkRunner& runner() { return trainer.value().runner(); }

  Index fit(const EpochObserver& also = [](const Epoch&) {}) {
    return trainer.value().fit({split, start}, [&](const Epoch& epoch) {
      if (epoch.share_done < 1) return;
      history.push_back(epoch);
      also(epoch);
    });
  }

  std::vector<double> losses_of(const std::vector<Index>& graphs) {
    std::vector<double> losses;
    runner().predict(view_of(graphs), [&](const Predictions& some) {
      task.targets().for_each_sample(some.outputs, [&](const Sample& sample) {
        losses.push_back(cross_entropy(sample.values, classes[sample.graph]));
      });
    });
    return losses;
  }

  GraphsInMemory set;
  Split split;
  std::vector<int> classes;
  Classification task;
  MicroBatching batching;
  Index bytes = 0;
  std::optional<NetworkTrainer> trainer;
  std::vector<float> start;
  std::vector<Epoch> history;
};

const std::vector<Index> few_graphs{9, 7, 8, 6, 9, 5};

TEST(NetworkTrainerTest, EveryOptimiserLowersTheLoss) {
  for (const OptimiserSettings optimiser : {OptimiserSettings{OptimiserKind::adam, 1e-3},
                                            {OptimiserKind::adamw, 0.1},
                                            {.kind = OptimiserKind::sgd, .momentum = 0.9}}) {
    Training training(few_graphs,
                      {24, 6, optimiser.kind == OptimiserKind::sgd ? 0.2 : 0.03, optimiser},
                      std::nullopt, 0);
    EXPECT_EQ(training.fit(), 24);
    EXPECT_LT(training.history.back().loss, 0.6 * training.history.front().loss);
  }
}

TEST(NetworkTrainerTest, TheScheduleSetsEachEpochsRate) {
  Training frozen(few_graphs, {.epochs = 3, .schedule = {Schedule::Kind::step, 1, 1e-9}},
                  std::nullopt, 0);
  frozen.fit();
  EXPECT_LT(frozen.history[1].loss, frozen.history[0].loss - 1e-3);
  EXPECT_NEAR(frozen.history[2].loss, frozen.history[1].loss, 1e-6);
}

TEST(NetworkTrainerTest, TheLossIsTheClassWeightedMean) {
  for (const ClassWeights& weights : {ClassWeights{true}, ClassWeights{false, {1, 2, 2}}}) {
    Training training({5, 6, 7, 8}, {.epochs = 1, .batch_size = 3, .learning_rate = 1e-9},
                      std::nullopt, 4, {weights});
    training.fit();
    const std::vector<double> each = training.losses_of(training.split.train);
    EXPECT_NEAR(training.history[0].loss, (each[0] + 2 * each[1] + 2 * each[2] + each[3]) / 6,
                1e-5);
  }
}

TEST(NetworkTrainerTest, PatienceStopsTrainingAndTheBestModelIsKept) {
  Training training(few_graphs, {.epochs = 50, .learning_rate = 0.03, .patience = 3}, std::nullopt,
                    0);
  training.split = {{0, 1, 2, 3, 4}, {5}};
  training.classes[5] = 0;  // Wrong, so that learning makes it worse.
  training.task.of_graphs[5] = 0;
  const Index kept = training.fit();
  ASSERT_EQ(training.history.size(), kept + 3);
  const double lowest = training.history[kept - 1].validation.value().loss;
  for (const Epoch& epoch : training.history) EXPECT_GE(epoch.validation.value().loss, lowest);
  EXPECT_DOUBLE_EQ(training.losses_of({5})[0], lowest);
}

TEST(NetworkTrainerTest, DivergenceIsAnError) {
  Training training(few_graphs, {30, 6, 1e6, {OptimiserKind::sgd, 1e6}}, std::nullopt, 0);
  EXPECT_THAT([&] { training.fit(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("lower train.learning_rate")));
}

TEST(NetworkTrainerTest, AStepsGradientsAgreeUnderAnyMemoryLimit) {
  const std::vector<Index> sizes{20, 0, 31, 12, 1, 25, 18, 27};
  const auto gradients = [](Training& training) {
    training.fit();
    return fetch(training.runner().gradients());
  };
  // With more threads, a lower limit would take away readers and leave the micro-batches alone.
  Context().with_threads(1).execute([&] {
    for (const Index k : {0, 4}) {
      Training whole(sizes, {.epochs = 1}, std::nullopt, k);
      const std::vector<float> expected = gradients(whole);
      for (const Index saved : {1, 10'000, 40'000}) {
        Training limited(sizes, {.epochs = 1}, whole.bytes - saved, k);
        EXPECT_LE(limited.bytes, whole.bytes - saved);
        // The first thing to go is the room that the CPU leaves between rows.
        const bool is_cut = limited.batching.capacity.nodes < whole.batching.capacity.nodes;
        EXPECT_EQ(is_cut, saved > 1 || !whole.batching.spreads_rows);
        EXPECT_TRUE(close(gradients(limited), expected, 1e-4));
      }
    }
  });
}

TEST(NetworkTrainerTest, AGraphThatCannotFitAloneIsNamed) {
  const Index enough_for_the_others = Training({10, 10, 10}, {}).bytes;
  EXPECT_THAT(
      [&] {
        Training({10, 10, 900, 10}, {}, enough_for_the_others);
      },
      is_refused_with(
          "graph 2, with 900 nodes and 3,600 edges, does not fit even alone: the job needs"));
}

TEST(NetworkTrainerTest, OneSeedGivesTheSameBitsOnOneTwoAndSevenThreads) {
  if (device().name() != "cpu") GTEST_SKIP() << "threads concern the CPU";
  std::vector<Index> sizes(40);
  for (std::size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = i % 9 == 0 ? 2600 : 17 * static_cast<Index>(i);
  const auto fit_on = [&](int threads, std::uint64_t seed) {
    std::vector<float> parameters;
    Context().with_threads(threads).execute([&] {
      Training training(sizes, {.epochs = 2, .batch_size = 25, .seed = seed});
      EXPECT_EQ(training.batching.workers, threads);
      EXPECT_EQ(training.batching.readers, threads > 1 ? threads : 0);
      training.fit();
      parameters = training.runner().get_parameters();
    });
    return parameters;
  };
  const std::vector<float> alone = fit_on(1, 0);
  EXPECT_TRUE(fit_on(2, 0) == alone);
  EXPECT_TRUE(fit_on(7, 0) == alone);
  EXPECT_FALSE(fit_on(2, 1) == alone);
}

TEST(NetworkTrainerTest, AStepAllocatesNothingWaitsAtMostOnceAndUploadsBesideTheWork) {
  if (!emulator_counters()) GTEST_SKIP() << "only the emulator counts calls";
  Training training(few_graphs, {.epochs = 1});
  training.fit();
  const std::vector<Index> again(60, 0);
  Feed feed = training.runner().feed_batches(view_of(again), 3);
  for (int step = 0; step < 20; ++step) {
    const emulator::Counters before = emulator_counters().value();
    training.runner().differentiate(feed);
    const emulator::Counters after = emulator_counters().value();
    EXPECT_EQ(after.allocations, before.allocations);
    EXPECT_EQ(after.bytes_to_host, before.bytes_to_host);
    EXPECT_LE(after.synchronisations - before.synchronisations, 1);
    EXPECT_LE(after.launches - before.launches, 35);
    EXPECT_GE(after.overlapped_uploads - before.overlapped_uploads, 4);
  }
}

TEST(NetworkTrainerTest, PredictingDoesNotWaitForEachMicroBatch) {
  if (!emulator_counters()) GTEST_SKIP() << "only the emulator counts calls";
  Training training(few_graphs, {.epochs = 1, .batch_size = 1});
  training.fit();
  std::vector<Index> graphs(40);
  for (Index i = 0; i < 40; ++i) graphs[i] = i % 6;
  const Index before = emulator_counters().value().synchronisations;
  const std::vector<double> losses = training.losses_of(graphs);
  // There are two downloads, and a wait for each half of the ring of uploads.
  EXPECT_LE(emulator_counters().value().synchronisations - before, 8);
  ASSERT_EQ(losses.size(), 40);
  for (Index i = 0; i < 6; ++i)
    EXPECT_EQ(losses[i + 30 + (i < 4 ? 6 : 0)], training.losses_of({i})[0]);
}

}  // namespace
}  // namespace edgestep::test
