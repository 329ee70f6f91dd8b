#include "edgestep/train.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/program_test.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;
using TrainTest = ProgramTest;

TEST_F(TrainTest, LearnsCommunitiesAndWritesTheRunFolder) {
  const Outcome outcome =
      succeed("train run.yaml --set 'evaluate={links: {holdout: 0.2}, labels: labels.txt}'");
  EXPECT_THAT(outcome.out, HasSubstr("attention by hop: 0."));
  EXPECT_THAT(outcome.errors, HasSubstr("epoch 40/40"));
  const nlohmann::json recorded = metrics();
  EXPECT_EQ(recorded["status"], "finished");
  EXPECT_EQ(recorded["device"], "cpu");
  EXPECT_EQ(recorded["history"].size(), 40);
  EXPECT_EQ(recorded["history"][39]["epoch"], 40);
  EXPECT_GT(recorded["link_auc"], 0.8);
  EXPECT_GT(recorded["link_auc"], recorded["degree_product_auc"]);
  EXPECT_GT(recorded["probe_accuracy"], 0.95);
  EXPECT_THAT(Hdf5Dataset(path("run/embeddings.h5"), "embeddings").shape(), ElementsAre(240, 16));
  EXPECT_EQ(std::distance(fs::directory_iterator(path("run")), {}), 6);
}

TEST_F(TrainTest, TheResolvedConfigurationRepeatsTheRunFromAnywhere) {
  succeed("train run.yaml --set train.seed=5 --set model.objective=reference --set train.slices=3");
  succeed("train run/config.yaml --set run.output=again --set run.threads=7");
  EXPECT_TRUE(read_file(path("run/embeddings.h5")) == read_file(path("again/embeddings.h5")));
}

TEST_F(TrainTest, EvaluationDoesNotSteerTraining) {
  succeed("train run.yaml");
  const std::vector<float> plain = dataset("run/embeddings.h5");
  write("test.txt", "0 4\n1 stranger\n2 6\n");
  const std::string again = "train run.yaml --overwrite --set evaluate.labels=labels.txt ";
  EXPECT_THAT(succeed(again + "--set evaluate.links.edges=test.txt").errors,
              HasSubstr("1 pair with a node that the graph lacks"));
  EXPECT_EQ(dataset("run/embeddings.h5"), plain);
  succeed(again + "--set evaluate.links.holdout=0.2");
  const double auc = metrics()["link_auc"];
  EXPECT_EQ(dataset("run/embeddings.h5"), plain);
  succeed(again + "--set evaluate.links.holdout=0.2 --set evaluate.refit=false");
  EXPECT_NE(dataset("run/embeddings.h5"), plain);
  EXPECT_EQ(metrics()["link_auc"], auc);
}

TEST_F(TrainTest, OddGraphsGiveFiniteEmbeddingsUnderTheirOwnIds) {
  write("odd.csv", "007,Zoë K,2\nZoë K,007,2\n7,7,1\nlone,007,0\n");
  for (const char* method : {"sampled", "exact"}) {
    for (const char* objective : {"balanced", "stellargraph", "reference"}) {
      succeed(
          fmt::format("embed odd.csv -o odd.h5 --overwrite --set data.weighted=true "
                      "--set 'model={{dimension: 2, method: {}, objective: {}}}'",
                      method, objective));
      const std::vector<float> values = dataset("odd.h5");
      EXPECT_EQ(
          std::count_if(values.begin(), values.end(), [](float x) { return std::isfinite(x); }), 8);
    }
  }
  EXPECT_THAT(dataset<std::string>("odd.h5", "node_ids"), ElementsAre("007", "Zoë K", "7", "lone"));
  EXPECT_THAT(dataset<int>("odd.h5", "edge_index"), ElementsAre(0, 2, 1, 2));
  EXPECT_THAT(dataset("odd.h5", "edge_weight"), ElementsAre(2, 1));
}

TEST_F(TrainTest, TheConfigurationIsCheckedBeforeTheData) {
  expect_failure(2, "did you mean 'model.hops'",
                 "train run.yaml --set data.edges=absent --set model.hop=2");
  write("graph.txt", "1 2\n3\n");
  expect_failure(2, "graph.txt:2: expected the target", "train run.yaml");
  expect_failure(2, "CONFIG is required", "train");
  EXPECT_FALSE(exists(path("run")));
}

TEST_F(TrainTest, NothingIsReplacedUnaskedOrByARunThatFails) {
  succeed("train run.yaml");
  const std::string first = read_file(path("run/embeddings.h5"));
  write("run/notes.txt", "mine");
  expect_failure(2, "--overwrite", "train run.yaml");
  expect_failure(1, "diverged", "train run.yaml --overwrite --set train.learning_rate=1e6");
  expect_failure(1, "File too large", "train run.yaml --overwrite", "trap '' XFSZ; ulimit -f 8;");
  EXPECT_TRUE(read_file(path("run/embeddings.h5")) == first);
  succeed("train run.yaml --overwrite --set train.seed=1");
  EXPECT_FALSE(read_file(path("run/embeddings.h5")) == first);
  EXPECT_EQ(read_file(path("run/notes.txt")), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(path("run")), {}), 7);

  write("config.yaml", "# mine\n");
  expect_failure(2, "edgestep did not write", "train run.yaml --overwrite --set run.output=.");
  expect_failure(2, "something else", "embed graph.txt -o ./graph.txt --overwrite");
  expect_failure(2, "is not a folder", "embed graph.txt -o graph.txt/out.h5");
}

TEST_F(TrainTest, ADryRunShowsThePlanAndALimitRefusesIt) {
  // Two tables of 240 rows, each padded to 16 floats, and the attention.
  EXPECT_THAT(
      succeed("train run.yaml --dry-run").out,
      testing::AllOf(HasSubstr("240 nodes, 1,500 edges"), HasSubstr("embeddings 30.0 KiB")));
  expect_failure(2, "run.memory_limit is 64.0 KiB", "train run.yaml --set run.memory_limit=64KiB");
  EXPECT_FALSE(exists(path("run")));
}

TEST_F(TrainTest, TheLibraryGivesWhatTheProgramDoes) {
  succeed("train run.yaml --set evaluate.links.holdout=0.1");
  const Result result = embed(
      path("graph.txt"), path("library.h5"),
      {{"model.dimension=16", "train.epochs=40", "run.device=cpu", "evaluate.links.holdout=0.1"}});
  EXPECT_EQ(result.metrics.at("link_auc"), metrics()["link_auc"]);
  EXPECT_EQ(dataset("library.h5"), dataset("run/embeddings.h5"));
}

TEST_F(TrainTest, TheExampleConfigurationLearns) {
  succeed(fmt::format("train '{}' --set run.output=run",
                      (source_folder() / "configs/communities.yaml").string()));
  EXPECT_GT(metrics()["link_auc"], metrics()["adamic_adar_auc"]);
}

using WalkTest = ProgramTest;

TEST_F(WalkTest, WritesTextOrHdf5) {
  write("chain.txt", "a b\nb c\n");
  const std::string walk = "walk chain.txt --set data.directed=true --walks 2 --length 4 -o ";
  succeed(walk + "walks.txt");
  EXPECT_EQ(read_file(path("walks.txt")), "a\tb\tc\nb\tc\nc\na\tb\tc\nb\tc\nc\n");
  succeed(walk + "walks.h5");
  EXPECT_THAT(dataset<int>("walks.h5", "walks"),
              ElementsAre(0, 1, 2, -1, 1, 2, -1, -1, 2, -1, -1, -1, 0, 1, 2, -1, 1, 2, -1, -1, 2,
                          -1, -1, -1));
  expect_failure(2, "--length", "walk chain.txt -o other.txt --length 1");
}

using GenerateTest = ProgramTest;

TEST_F(GenerateTest, EveryFormatHoldsTheSameGraph) {
  succeed("embed graph.txt -o plain.h5 --set train.epochs=1");
  for (const char* file : {"graph.txt.gz", "graph.h5"}) {
    succeed(
        fmt::format("generate communities -o {} --nodes 240 --edges 1500 --communities 4", file));
    succeed(fmt::format("embed {} -o other.h5 --overwrite --set train.epochs=1", file));
    EXPECT_TRUE(read_file(path("other.h5")) == read_file(path("plain.h5")));
  }
  expect_failure(2, "--overwrite", "generate communities -o graph.txt");
}

}  // namespace
}  // namespace edgestep::test
