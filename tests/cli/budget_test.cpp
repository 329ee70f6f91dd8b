// What a step or a query asks of an H100, as the emulator counts it without executing.
#include <fmt/format.h>

#include <map>
#include <ranges>
#include <regex>
#include <set>

#include "cli/program_test.h"

namespace edgestep::test {
namespace {

#if EDGESTEP_WITH_CUDA

constexpr Index multiprocessors = 132;

/// How often each kernel was launched with each number of blocks.
using Grids = std::map<std::pair<std::string, Index>, int>;

struct StepCounts {
  double launches;
  double sorts;
  double multiply_adds;
  Grids grids;
};

class BudgetTest : public ProgramTest {
 protected:
  void SetUp() override {}

  void generate(Index events, Index least_hits, Index most_hits) {
    succeed(fmt::format("generate events -o input.h5 --events {} --min-hits {} --max-hits {}",
                        events, least_hits, most_hits));
  }

  void embed_tiny_and_large(const std::string& purpose) {
    for (const auto& [name, nodes] : {std::pair{"tiny", 40}, {"large", 300'000}}) {
      succeed(fmt::format("generate communities -o {}.h5 --nodes {} --edges {} --communities 2",
                          name, nodes, 2 * nodes));
      succeed(
          fmt::format("embed {0}.h5 -o {0}.embeddings.h5 --set model.purpose={1} "
                      "--set train.epochs=0 --set model.dimension=2 --set model.attention=flat",
                      name, purpose));
    }
  }

  StepCounts count(const std::string& command) {
    errors = succeed(command, fmt::format("{}EDGESTEP_EMULATOR_EXECUTE=0 "
                                          "EDGESTEP_EMULATOR_MEMORY=80000000000 "
                                          "EDGESTEP_EMULATOR_ARCHITECTURE=90 "
                                          "EDGESTEP_EMULATOR_MULTIPROCESSORS={}",
                                          emulated, multiprocessors))
                 .errors;
    std::smatch found;
    EXPECT_TRUE(std::regex_search(
        errors, found, std::regex(R"((\d+) launches, (\d+) sorts, (\d+) multiply-adds)")))
        << errors;
    StepCounts counts{std::stod(found[1]), std::stod(found[2]), std::stod(found[3])};
    const std::regex launch(R"(emulator: (\S+) has (\d+) blocks)");
    for (std::sregex_iterator each(errors.begin(), errors.end(), launch), end; each != end; ++each)
      ++counts.grids[{(*each)[1], std::stol((*each)[2])}];
    return counts;
  }

  /// What the second of two runs adds to the first.
  StepCounts count_more(const std::string& first, const std::string& second) {
    const StepCounts one = count(first);
    StepCounts two = count(second);
    for (const auto& [grid, launches] : one.grids) two.grids[grid] -= launches;
    std::erase_if(two.grids, [](const auto& grid) { return grid.second <= 0; });
    return {two.launches - one.launches, two.sorts - one.sorts,
            two.multiply_adds - one.multiply_adds, two.grids};
  }

  StepCounts count_epoch(const std::string& command) {
    const std::string start = command + " --overwrite --set run.device=cuda --set train.epochs=";
    return count_more(start + "1", start + "2");
  }

  /// The networks' epochs have one step.
  StepCounts count_step(const std::string& network, const std::string& settings) {
    write(network, read_file(source_folder() / "configs" / network));
    return count_epoch(fmt::format("train {} {} --set 'data.split=[1, 0, 0]'", network, settings));
  }

  /// `main_kernel` shows that the work was counted at all.
  static void expect_full_card(const Grids& grids, const std::string& main_kernel) {
    std::map<std::string, Index> most_blocks;
    for (const auto& [kernel, blocks] : std::views::keys(grids)) {
      most_blocks[kernel] = blocks;  // The grids rise.
      if (minor_kernels.contains(kernel) || general_kernels.contains(kernel)) continue;
      EXPECT_GE(blocks, multiprocessors) << kernel;
    }
    EXPECT_TRUE(most_blocks.contains(main_kernel));
    for (const std::string& kernel : general_kernels) {
      if (!most_blocks.contains(kernel)) continue;
      EXPECT_GE(most_blocks[kernel], multiprocessors) << kernel;
    }
  }

  /// Thrust chooses its own grids. The others have a thread or a warp for each weight, channel,
  /// graph, query or source, or make one pass over a few numbers for each node.
  static inline const std::set<std::string> minor_kernels{
      "thrust::for_each",     "thrust::scan",     "thrust::sort",     "add_columns",
      "add_strips",           "apply_adam",       "cross_entropy",    "differentiate_channels",
      "differentiate_logits", "divide_by_weight", "drop_channels",    "find_offsets",
      "find_targets",         "fit_channels",     "join_boxes",       "measure_graphs",
      "merge_parts",          "move_each_point",  "normalise_logits", "scatter_arcs",
      "sum_partials",         "transfer",         "write_offsets"};
  /// These serve the nodes and the edges, and also the few rows of a head.
  static inline const std::set<std::string> general_kernels{
      "normalise_backward_groups", "normalise_rows", "reduce_long_groups", "sum_strips"};
  const std::string positions =
      "--set 'data={files: input.h5, offsets: event_hits_index, labels: labels, "
      "features: [{file: geometry.npz, dataset: position, rows: hit_pmt}]}' ";
  std::string errors;  ///< of the last run
};

TEST_F(BudgetTest, TheDetectorAndDynEdgeTakeFewLaunchesForABatchOfLargeEvents) {
  generate(64, 3000, 4000);
  for (const std::string precision : {"float32", "bfloat16"}) {
    const std::string settings = "--set train.batch_size=64 --set run.precision=" + precision;
    const StepCounts detector = count_step("detector.yaml", settings);
    EXPECT_THAT(detector.launches, testing::AllOf(testing::Gt(20), testing::Le(80)));
    EXPECT_EQ(detector.sorts, 1) << "only the search for neighbours may sort";
    expect_full_card(detector.grids, "scatter_in_graphs");
    const StepCounts dyn_edge = count_step("dyn_edge.yaml", settings);
    EXPECT_LE(dyn_edge.launches, 300);
    expect_full_card(dyn_edge.grids, "find_nearest");
  }
}

TEST_F(BudgetTest, ParticleNetComputesAlmostNothingTwiceUnlessMemoryIsShort) {
  constexpr double jets = 512;
  constexpr double nodes = jets * 128;
  generate(512, 128, 128);
  const std::string settings = "--set train.batch_size=512 " + positions;
  // A layer has two parts and a shortcut for each node, and two maps for each of its 16 edges.
  double forward = jets * (256 * 256 + 256 * 3);
  for (const auto& [inputs, width] : {std::pair{3, 64}, {64, 128}, {128, 256}})
    forward += nodes * (3 * inputs * width + 16 * 2 * width * width);
  const double least = 3 * forward;

  for (const std::string precision : {"float32", "bfloat16"}) {
    const StepCounts step = count_step(
        "particle_net.yaml", fmt::format("{}--set run.precision={}", settings, precision));
    EXPECT_LE(step.launches, 300);
    expect_full_card(step.grids, "search_tiles");
    EXPECT_THAT(step.multiply_adds / least, testing::AllOf(testing::Ge(1), testing::Le(1.2)));
    EXPECT_THAT(errors, testing::Not(HasSubstr("computed again")));
  }
  EXPECT_GT(count_step("particle_net.yaml", settings + "--set run.memory_limit=1GiB").multiply_adds,
            2 * least);
  EXPECT_THAT(errors, HasSubstr("activations: computed again in 3 layers"));
}

TEST_F(BudgetTest, DgcnnFillsTheCard) {
  generate(32, 1024, 1024);
  const StepCounts step = count_step("dgcnn.yaml", "--set train.batch_size=32 " + positions);
  expect_full_card(step.grids, "search_tiles");
}

TEST_F(BudgetTest, EachMethodOfEmbeddingFillsTheCard) {
  succeed("generate communities -o large.h5 --nodes 200000 --edges 600000");
  succeed("generate communities -o small.h5 --nodes 20000 --edges 100000");
  const std::string embed =
      "embed large.h5 -o e.h5 --set model.attention=flat --set train.optimiser=";
  for (const std::string optimiser : {"adamw", "row_rms"}) {
    expect_full_card(count_epoch(embed + optimiser).grids, "sum_rows");
  }
  expect_full_card(count_epoch("embed small.h5 -o e.h5 --set model.method=exact").grids,
                   "differentiate_scores");
}

TEST_F(BudgetTest, OneQueryFillsTheCardAsManyDo) {
  embed_tiny_and_large("links");
  for (const int queries : {1, 7, 600, 1057}) {
    std::string nodes;
    for (int node = 0; node < queries; ++node) nodes += fmt::format(" {}", node);
    for (const std::string command : {"similar", "recommend"}) {
      SCOPED_TRACE(fmt::format("{} for {}", command, queries));
      // The first run has only the self-test's launches in common with the second.
      const StepCounts query =
          count_more(command + " tiny.embeddings.h5 0 --device cuda",
                     fmt::format("{} large.embeddings.h5 --device cuda{}", command, nodes));
      expect_full_card(query.grids, "select_in_parts");
    }
  }
}

TEST_F(BudgetTest, ABlendFillsTheCardWhateverTheNumberOfNodes) {
  embed_tiny_and_large("recommendations");
  std::string nodes;
  for (int node = 0; node < 600; ++node) nodes += fmt::format(" {}", node);
  const StepCounts query = count_more("recommend tiny.embeddings.h5 0 --device cuda",
                                      "recommend large.embeddings.h5 --device cuda" + nodes);
  // A step has a block for each source.
  EXPECT_GE(query.grids.at({"propagate_queries", 600}), 5);
  EXPECT_GE(std::prev(query.grids.lower_bound({"multiply_bands", INT64_MAX}))->first.second,
            multiprocessors);
}

#endif

}  // namespace
}  // namespace edgestep::test
