// What a training step asks of an 80 GB card, as the emulator counts it without executing.
#include <fmt/format.h>

#include <regex>

#include "cli/program_test.h"

namespace edgestep::test {
namespace {

#if EDGESTEP_WITH_CUDA

struct StepCounts {
  double launches;
  double sorts;
  double multiply_adds;
};

class BudgetTest : public ProgramTest {
 protected:
  void SetUp() override {}

  void generate(Index events, Index hits) {
    succeed(fmt::format("generate events -o input.h5 --events {} --min-hits {} --max-hits {}",
                        events, hits, hits));
  }

  /// An epoch is one step, so this is the difference between runs of two epochs and of one.
  StepCounts count_step(const std::string& network, const std::string& settings) {
    write(network, read_file(source_folder() / "configs" / network));
    const auto count = [&](int epochs) {
      errors =
          succeed(fmt::format("train {} --overwrite --set run.device=cuda --set train.epochs={} {} "
                              "--set 'data.split=[1, 0, 0]'",
                              network, epochs, settings),
                  emulated + "EDGESTEP_EMULATOR_EXECUTE=0 EDGESTEP_EMULATOR_MEMORY=80000000000")
              .errors;
      std::smatch found;
      EXPECT_TRUE(std::regex_search(
          errors, found, std::regex(R"((\d+) launches, (\d+) sorts, (\d+) multiply-adds)")))
          << errors;
      return StepCounts{std::stod(found[1]), std::stod(found[2]), std::stod(found[3])};
    };
    const StepCounts one = count(1);
    const StepCounts two = count(2);
    return {two.launches - one.launches, two.sorts - one.sorts,
            two.multiply_adds - one.multiply_adds};
  }

  std::string errors;  ///< of the last run
};

TEST_F(BudgetTest, TheDetectorAndDynEdgeTakeFewLaunchesForABatchOfLargeEvents) {
  generate(64, 3500);
  for (const std::string precision : {"float32", "bfloat16"}) {
    const std::string settings = "--set train.batch_size=64 --set run.precision=" + precision;
    const StepCounts detector = count_step("detector.yaml", settings);
    EXPECT_THAT(detector.launches, testing::AllOf(testing::Gt(20), testing::Le(80)));
    EXPECT_EQ(detector.sorts, 1) << "only the search for neighbours may sort";
    EXPECT_LE(count_step("dyn_edge.yaml", settings).launches, 300);
  }
}

TEST_F(BudgetTest, ParticleNetComputesAlmostNothingTwiceUnlessMemoryIsShort) {
  constexpr double jets = 512;
  constexpr double nodes = jets * 128;
  generate(512, 128);
  const std::string settings =
      "--set train.batch_size=512 --set 'data={files: input.h5, offsets: event_hits_index, labels: "
      "labels, "
      "features: [{file: geometry.npz, dataset: position, rows: hit_pmt}]}' ";
  // A layer has two parts and a shortcut for each node, and two maps for each of its 16 edges.
  double forward = jets * (256 * 256 + 256 * 3);
  for (const auto& [inputs, width] : {std::pair{3, 64}, {64, 128}, {128, 256}})
    forward += nodes * (3 * inputs * width + 16 * 2 * width * width);
  const double least = 3 * forward;

  for (const std::string precision : {"float32", "bfloat16"}) {
    const StepCounts step = count_step(
        "particle_net.yaml", fmt::format("{}--set run.precision={}", settings, precision));
    EXPECT_LE(step.launches, 300);
    EXPECT_THAT(step.multiply_adds / least, testing::AllOf(testing::Ge(1), testing::Le(1.2)));
    EXPECT_THAT(errors, testing::Not(HasSubstr("computed again")));
  }
  EXPECT_GT(count_step("particle_net.yaml", settings + "--set run.memory_limit=1GiB").multiply_adds,
            2 * least);
  EXPECT_THAT(errors, HasSubstr("activations: computed again in 3 layers"));
}

#endif

}  // namespace
}  // namespace edgestep::test
