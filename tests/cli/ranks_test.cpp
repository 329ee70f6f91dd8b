#if EDGESTEP_WITH_MPI

#include <fmt/format.h>

#include "cli/program_test.h"
#include "support/device.h"

namespace edgestep::test {
namespace {

std::string mpirun(int ranks) {
  return fmt::format(
      "mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl "
      "self,vader -n {} ",
      ranks);
}

/// Beside run.yaml, which embeds, the folder has events.yaml, which classifies.
class RanksTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    succeed("generate events -o events.h5 --events 15 --min-hits 0 --max-hits 30");
    write("events.yaml", R"(
data:
  files: events.h5
  offsets: event_hits_index
  features: [{file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.01}]
  labels: labels
  split: [0.6, 0.2, 0.2]
graph: {k: 4}
model: {kind: edge_conv, widths: [5, 6]}
train: {epochs: 1, batch_size: 7, optimiser: sgd, learning_rate: 0.1}
run: {output: run, device: cpu}
)");
  }

  /// The loss, the results, and the checkpoint's arrays in these groups: the optimiser's state is
  /// made of the gradients. Arrays of one kind are joined, to be judged by their largest entry,
  /// since some gradients are no more than rounding: of a bias before a batch norm, or of flat
  /// attention.
  std::vector<std::vector<double>> state(const std::vector<std::string>& groups) const {
    std::map<std::string, std::vector<double>> by_kind;
    for (const std::string& group : groups) {
      for (const std::string& name : Hdf5File(path("run/checkpoint.h5")).list(group)) {
        const auto values = dataset<double>("run/checkpoint.h5", fmt::format("{}/{}", group, name));
        std::vector<double>& kind = by_kind[groups == tables ? name : group];
        kind.insert(kind.end(), values.begin(), values.end());
      }
    }
    std::vector<std::vector<double>> arrays{{metrics()["history"][0]["loss"]}};
    for (const auto& kind : by_kind) arrays.push_back(kind.second);
    if (exists(path("run/predictions.h5")))
      arrays.push_back(dataset<double>("run/predictions.h5", "probabilities"));
    if (exists(path("run/embeddings.h5"))) arrays.push_back(dataset<double>("run/embeddings.h5"));
    return arrays;
  }

  static void expect_close(const std::vector<std::vector<double>>& found,
                           const std::vector<std::vector<double>>& expected) {
    ASSERT_EQ(found.size(), expected.size());
    ASSERT_GT(found.size(), 2);
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_TRUE(close(found[i], expected[i], 1e-4)) << "array " << i;
  }

  void expect_ranks_to_agree(const std::string& train,
                             const std::vector<std::string>& groups) const {
    SCOPED_TRACE(train);
    succeed(train + " --overwrite");
    const auto expected = state(groups);
    for (const int ranks : {1, 2, 3}) {
      succeed(train + " --overwrite", mpirun(ranks));
      expect_close(state(groups), expected);
#if EDGESTEP_WITH_NCCL
      succeed(train + " --overwrite --set run.device=cuda", emulated + mpirun(ranks));
      expect_close(state(groups), expected);
#endif
    }
  }

  const std::vector<std::string> tables{"left", "right", "logits"};
  const std::vector<std::string> weights{"velocity", "values"};
  const std::string embed = "train run.yaml --set model.dimension=10 --set train.epochs=1 ";
};

TEST_F(RanksTest, TablesSplitByRowAgreeWithOneProcess) { expect_ranks_to_agree(embed, tables); }

TEST_F(RanksTest, TheSpectralStartAveragesOverTheRowsOfAllRanks) {
  // The ranks exchange these tables in two strips, and no slice divides evenly among them.
  expect_ranks_to_agree(
      embed + "--set train.optimiser=row_rms --set model.dimension=80 --set train.slices=7",
      tables);
}

TEST_F(RanksTest, ARankMayHoldNoRows) {
  write("pair.txt", "a b\n");
  expect_ranks_to_agree(
      embed + "--set data.edges=pair.txt --set model.objective=reference --set train.slices=2",
      tables);
}

TEST_F(RanksTest, AWarmStartAndBfloat16TablesAreSharedOut) {
  succeed("embed graph.txt -o start.h5 --set model.dimension=10 --set train.epochs=5");
  const std::string train =
      embed + "--overwrite --set model.warm_start=start.h5 --set run.precision=bfloat16";
  succeed(train);
  const std::vector<double> alone = dataset<double>("run/embeddings.h5");
  succeed(train, mpirun(3));
  EXPECT_TRUE(
      close(dataset<double>("run/embeddings.h5"), alone, tolerance_of(Precision::bfloat16)));
}

TEST_F(RanksTest, PercentDeltaTakesItsMeanOverAllRanks) {
  expect_ranks_to_agree(embed + "--set model.objective=reference --set train.slices=2", tables);
}

TEST_F(RanksTest, TheExactMethodAgreesWithOneProcess) {
  expect_ranks_to_agree(embed + "--set model.method=exact", tables);
}

TEST_F(RanksTest, TheRootFitsABlendAndTheSpectralMethodRefusesRanks) {
  const std::string train =
      "train run.yaml --overwrite --set train.epochs=3 --set model.purpose=recommendations "
      "--set evaluate.links.holdout=0.1 --set run.checkpoint_epochs=1";
  succeed(train);
  const std::vector<double> alone = dataset<double>("run/embeddings.h5", "blend");
  succeed(train, mpirun(2));
  EXPECT_TRUE(close(dataset<double>("run/embeddings.h5", "blend"), alone, 0.02));
  expect_failure(2, "the spectral method runs as one process",
                 "embed graph.txt -o e.h5 --set model.purpose=features", mpirun(2));
}

// The last batch has two graphs, which is fewer than the ranks.
TEST_F(RanksTest, AClassifierAgreesWithOneProcess) {
  expect_ranks_to_agree("train events.yaml", weights);
}

TEST_F(RanksTest, BatchNormCoversTheGraphsOfAllRanks) {
  expect_ranks_to_agree(
      "train events.yaml --set graph.dynamic=true --set train.batch_size=8 "
      "--set 'model={kind: edge_conv, widths: [5, [6, 7]], batch_norm: true, input_norm: true, "
      "shortcut: true, "
      "node_widths: [4], head: {widths: [4], batch_norm: true, dropout: 0.2}}'",
      weights);
}

TEST_F(RanksTest, ClassifyCountsEveryGraphOnceAndPrintsOnce) {
  succeed("train events.yaml");
  const std::string classify =
      "classify run/model.h5 events.h5 --graph-embeddings --node-embeddings --set run.device=cpu "
      "--overwrite -o ";
  const std::string alone = succeed(classify + "out.h5").out;
  fs::rename(path("out.h5"), path("alone.h5"));
  EXPECT_EQ(succeed(classify + "out.h5", mpirun(3)).out, alone);
  for (const char* name : {"probabilities", "graph_embeddings", "node_embeddings"}) {
    EXPECT_TRUE(close(dataset("out.h5", name), dataset("alone.h5", name))) << name;
  }
}

TEST_F(RanksTest, ACheckpointResumesOnAnotherNumberOfRanks) {
  for (const auto& [train, groups] :
       {std::pair{embed + "--set train.slices=3 --set evaluate.links.holdout=0.1", tables},
        {"train events.yaml --set train.batch_size=3", weights}}) {
    succeed(train + " --overwrite");
    const auto expected = state(groups);
    EXPECT_EQ(run(train + " --overwrite --set run.time_limit=1e-9", mpirun(3)).status, 75);
    EXPECT_EQ(run(train + " --resume --set run.time_limit=1e-9").status, 75);
    succeed(train + " --resume", mpirun(2));
    expect_close(state(groups), expected);
  }
}

TEST_F(RanksTest, AListOfDevicesStartsItsOwnRanksWhichShareTheCoresAndReportTheirTraffic) {
  const std::string pinned = "taskset -c \"$(cut -d' ' -f39 /proc/self/stat)\"";
  const std::string errors =
      succeed("train run.yaml --set 'run.device=[cpu, cpu]' --set model.dimension=64", pinned)
          .errors;
  EXPECT_THAT(errors, testing::AllOf(HasSubstr("1 thread)"), HasSubstr("embeddings 30.0 KiB"),
                                     HasSubstr("collectives of 2 ranks")));
  // In each epoch, a node has at least 2 walks of 2 hops, and 12 negatives.
  EXPECT_GT(metrics()["time"]["collective_bytes"], 40 * 240 * 16 * 4);
  EXPECT_THAT(read_file(path("run/config.yaml")), HasSubstr("[cpu, cpu]"));
}

TEST_F(RanksTest, ARankThatFailsOrStallsIsNamedAndEndsThemAll) {
  write("fail.sh",
        "[ $OMPI_COMM_WORLD_RANK = 1 ] && exec \"$@\" --set data.edges=absent.txt\nexec \"$@\"\n");
  expect_failure(2, "rank 1: ", "train run.yaml", mpirun(2) + "sh fail.sh");

  write("stall.sh",
        "[ $OMPI_COMM_WORLD_RANK = 1 ] && (while [ ! -e run/checkpoint.h5 ] && kill -0 $$; do "
        "sleep 0.01; done; kill -STOP $$) &\nexec \"$@\"\n");
  expect_failure(1, "rank 1 stalled",
                 "train run.yaml --set train.epochs=100000000 --set run.checkpoint_epochs=5 --set "
                 "run.rank_timeout=2",
                 mpirun(3) + "sh stall.sh");
  EXPECT_GE(dataset<double>("run/checkpoint.h5", "steps")[0], 5);
}

#if EDGESTEP_WITH_NCCL
TEST_F(RanksTest, NcclThatHangsInItsStartOrFirstSumEndsTheJob) {
  for (const char* place : {"start", "sum"}) {
    expect_failure(1, "NCCL has not finished its start and first sum",
                   "train run.yaml --set run.device=cuda --set run.rank_timeout=5",
                   fmt::format("{} EDGESTEP_EMULATOR_STALL_NCCL={} timeout 120 {}", emulated, place,
                               mpirun(2)));
  }
}
#endif

// Starting MPI would fail here, since no launcher has set the variable.
TEST_F(RanksTest, CommandsThatUseNoRanksDoNotStartMpi) {
  for (const char* command : {"--version", "train --help", "inspect graph.txt",
                              "generate communities -o other.txt --nodes 100"}) {
    succeed(command, "PMI_SIZE=2 OMPI_MCA_ess_singleton_isolated=1");
  }
}

TEST_F(RanksTest, SlurmsTasksWithoutPmiRunOnTheirOwnAndSaySo) {
  for (const char* command : {"train run.yaml", "walk graph.txt -o walks.txt"}) {
    EXPECT_THAT(succeed(command, "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2").errors,
                HasSubstr("4 tasks without PMIx or PMI, so each runs on its own"));
  }
  EXPECT_TRUE(exists(path("run/embeddings.h5")));
}

TEST_F(RanksTest, WhatCannotWorkOnSeveralRanksIsRefused) {
  for (const std::string rank : {"PMI_RANK=0", "PMIX_RANK=0"}) {
    expect_failure(1, "MPI sees one", "train run.yaml",
                   rank + " SLURM_STEP_NUM_TASKS=2 OMPI_MCA_ess_singleton_isolated=1");
  }
  expect_failure(2, "one process", "walk graph.txt -o walks.txt", mpirun(2));
}

TEST_F(RanksTest, TheDoctorMeasuresTheBandwidthOfASum) {
  const auto report =
      nlohmann::json::parse(succeed("doctor --json", "CUDA_VISIBLE_DEVICES= " + mpirun(2)).out);
  EXPECT_EQ(report["ranks"]["count"], 2);
  EXPECT_GT(report["ranks"]["cpu"]["all_reduce_gigabytes_per_second"], 0);
#if EDGESTEP_WITH_NCCL
  EXPECT_THAT(succeed("doctor", emulated + "EDGESTEP_EMULATOR_DEVICES=2 " + mpirun(2)).out,
              HasSubstr("  cuda:\n    all_reduce_gigabytes_per_second: "));
#endif
}

}  // namespace
}  // namespace edgestep::test

#endif
