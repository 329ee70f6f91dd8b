#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/program_test.h"
#include "formats/arrays/npz.h"
#include "support/arrays.h"
#include "support/device.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

/// A folder with events.h5 and geometry.npz, and run.yaml, which trains on them into run/.
class ClassifyTest : public ProgramTest {
 protected:
  void SetUp() override {
    succeed("generate events -o events.h5 --events 30 --min-hits 0 --max-hits 40");
    write("run.yaml", R"(
data:
  files: [events.h5]
  offsets: event_hits_index
  features:
    - {file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.01}
    - hit_charge
  labels: labels
graph: {k: 6, coordinates: [0, 1, 2]}
model: {kind: edge_conv, widths: [8, 12]}
train: {epochs: 2, batch_size: 8}
run: {output: run, device: cpu}
)");
  }

  /// Graphs of 3, 0, 1 and 2 hits; the last two hits coincide.
  void store_odd_events(const std::vector<StoredArray>& changes = {}) const {
    std::vector<StoredArray> arrays{{"hit_pmt", {0, 1, 3, 7, 9, 9}},
                                    {"hit_charge", {1, 1, 1, 1, 1, 1}},
                                    {"event_hits_index", {0, 3, 3, 4}}};
    arrays.insert(arrays.end(), changes.begin(), changes.end());
    write_hdf5(path("odd.h5"), arrays);
  }

  void store_split(const std::map<std::string, std::vector<Index>>& arrays) const {
    NpzWriter writer;
    for (const auto& [name, values] : arrays) writer.add(name, view_of(values));
    writer.write(path("given.npz"));
  }

  std::vector<double> split(const std::string& name) const {
    return NpzReader(path("run/split.npz")).read(name)->read_all().values;
  }
};

TEST_F(ClassifyTest, TheSampleConfigurationLearnsShapesAndNeedsTheEdgesForIt) {
  succeed("generate events -o runs/data/events.h5 --events 900 --min-hits 100 --max-hits 200");
  write("configs/events.yaml", read_file(source_folder() / "configs/events.yaml"));
  const std::string train = "train configs/events.yaml --overwrite --set run.device=cpu ";
  EXPECT_THAT(succeed(train).out, HasSubstr("'tracks'"));
  EXPECT_GT(metrics("runs/events")["test_accuracy"], 0.9);
  succeed(train +
          "--set graph.coordinates=3 --set train.epochs=5 --set 'data.features=[hit_charge, "
          "hit_charge, hit_charge, hit_charge]'");
  EXPECT_LT(metrics("runs/events")["test_accuracy"], 0.5);
}

TEST_F(ClassifyTest, AMovedModelRepeatsTheRunsPredictions) {
  succeed("train run.yaml --set data.standardise=true");
  const std::vector<double> tested = split("test_idxs");
  ASSERT_EQ(tested.size(), 6);
  EXPECT_EQ(dataset<double>("run/predictions.h5", "index"), tested);
  fs::rename(path("run/model.h5"), path("moved.h5"));
  fs::remove(path("geometry.npz"));
  EXPECT_THAT(succeed("classify moved.h5 events.h5 -o all.h5").out, HasSubstr("on 30 graphs"));

  const std::vector<float> all = dataset("all.h5", "probabilities");
  const std::vector<Index> predictions = dataset<Index>("all.h5", "predictions");
  std::vector<float> of_tested;
  double right = 0;
  for (const double number : tested) {
    const auto graph = static_cast<Index>(number);
    of_tested.insert(of_tested.end(), &all[3 * graph], &all[3 * graph] + 3);
    right += predictions[graph] == graph % 3 ? 1 : 0;
  }
  EXPECT_TRUE(close(dataset("run/predictions.h5", "probabilities"), of_tested));
  EXPECT_EQ(metrics()["test_accuracy"], right / 6);
}

TEST_F(ClassifyTest, TheResolvedConfigurationRepeatsTheRunAndItsModelCanStartAnother) {
  succeed("train run.yaml");
  succeed("train run/config.yaml --set run.output=again --set run.threads=3");
  EXPECT_TRUE(read_file(path("again/model.h5")) == read_file(path("run/model.h5")));
  succeed(
      "train run.yaml --set run.output=copy --set model.weights=run/model.h5 --set train.epochs=0");
  EXPECT_EQ(dataset("copy/predictions.h5", "probabilities"),
            dataset("run/predictions.h5", "probabilities"));
}

TEST_F(ClassifyTest, StandardisationIsFittedOnTheTrainingGraphsAlone) {
  store_odd_events({{"labels", {0, 1, 0, 1}}, {"hit_charge", {1, 2, 3, 50, 60, 70}}});
  store_split({{"train_idxs", {1, 0}}, {"val_idxs", {2}}, {"test_idxs", {3}}});
  succeed(
      "train run.yaml --set data.files=odd.h5 --set data.standardise=true --set "
      "data.split={file:\\ given.npz}");
  EXPECT_EQ(dataset("run/model.h5", "standardisation/mean")[3], 2);
}

TEST_F(ClassifyTest, OddGraphsWithoutLabelsGetFinitePredictionsAndEmbeddings) {
  succeed("train run.yaml --set 'data.labels.map={0: \"a,b\", 1: =c}'");
  store_odd_events();
  succeed("classify run/model.h5 odd.h5 -o p.h5 --graph-embeddings --node-embeddings");
  const std::vector<float> probabilities = dataset("p.h5", "probabilities");
  EXPECT_NEAR(std::accumulate(probabilities.begin(), probabilities.end(), 0.0), 4, 1e-5);
  EXPECT_THAT(dataset<std::string>("p.h5", "classes"), ElementsAre("2", "=c", "a,b"));
  EXPECT_FALSE(Hdf5Dataset::exists(Hdf5File(path("p.h5")), "labels"));
  EXPECT_THAT(dataset<Index>("p.h5", "node_offsets"), ElementsAre(0, 3, 3, 4, 6));
  const std::vector<float> nodes = dataset("p.h5", "node_embeddings");
  EXPECT_NEAR(dataset("p.h5", "graph_embeddings")[5], (nodes[5] + nodes[17] + nodes[29]) / 3, 1e-6);

  succeed("classify run/model.h5 odd.h5 -o p.csv");
  const std::string csv = read_file(path("p.csv"));
  EXPECT_THAT(
      csv,
      StartsWith(
          "file,index,prediction,probability_2,probability_=c,\"probability_a,b\"\nodd.h5,0,"));
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 5);
}

TEST_F(ClassifyTest, BadDataStopsBeforeTrainingAndLeavesNothing) {
  store_odd_events({{"labels", {0, 1, 0, 1}}, {"hit_charge", {1, 1, 1, 1, NAN, 1}}});
  store_split({{"train_idxs", {0, 1}}, {"test_idxs", {3}}});
  const Outcome outcome = run("train run.yaml --set data.files=odd.h5 --set data.split=given.npz");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors,
              testing::AllOf(HasSubstr("'hit_charge': graph 3"), HasSubstr("1 graph in no set"),
                             testing::Not(HasSubstr("epoch"))));
  EXPECT_FALSE(exists(path("run")));

  succeed("train run.yaml");
  expect_failure(2, "'hit_charge': graph 3", "classify run/model.h5 odd.h5 -o p.h5");
  EXPECT_FALSE(exists(path("p.h5")));
  expect_failure(2, "not an edgestep model", "classify events.h5 odd.h5 -o p.h5");
  expect_failure(2, "something else", "classify run/model.h5 'event*.h5' -o events.h5 --overwrite");
  expect_failure(2, "the model takes 4 features",
                 "classify run/model.h5 events.h5 -o p.h5 --set data.features=[hit_time] --set "
                 "graph.coordinates=0");
}

TEST_F(ClassifyTest, ASplitFileMustBeDisjointAndCountsRowsBeforeIgnoring) {
  const std::string train = "train run.yaml --set data.split=given.npz --set data.labels.ignore=0";
  store_split({{"train_idxs", {1, 2}}, {"test_idxs", {2}}});
  expect_failure(2, "graph 2 is in train_idxs already", train);
  store_split({{"train_idxs", {30}}});
  expect_failure(2, "it names graph 30", train);
  store_split({{"train_idxs", {0, 1, 2}}, {"test_idxs", {5, 3, 4}}});
  EXPECT_THAT(succeed(train).errors, HasSubstr("10 graphs ignored"));
  EXPECT_THAT(dataset<Index>("run/predictions.h5", "index"), ElementsAre(4, 5));
  EXPECT_THAT(dataset<Index>("run/predictions.h5", "labels"), ElementsAre(1, 2));
}

TEST_F(ClassifyTest, CrossValidationTestsEveryGraphOnceWithAModelThatNeverSawIt) {
  succeed("train run.yaml --set evaluate.folds=5");
  EXPECT_EQ(metrics()["folds"].size(), 5);
  EXPECT_EQ(metrics()["folds"][4]["graphs"]["train"], 24);
  EXPECT_EQ(split("train_idxs").size(), 30);
  const std::vector<float> out_of_fold = dataset("run/predictions.h5", "probabilities");
  const std::vector<double> folds = split("folds");

  std::map<std::string, std::vector<Index>> by_hand;
  std::vector<float> expected;
  for (Index graph = 0; graph < 30; ++graph) {
    by_hand[folds[graph] == 2 ? "test_idxs" : "train_idxs"].push_back(graph);
    if (folds[graph] == 2)
      expected.insert(expected.end(), &out_of_fold[3 * graph], &out_of_fold[3 * graph] + 3);
  }
  store_split(by_hand);
  succeed("train run.yaml --overwrite --set data.split=given.npz");
  EXPECT_EQ(dataset("run/predictions.h5", "probabilities"), expected);
}

TEST_F(ClassifyTest, OverwritingRemovesAnEarlierRunsResultsAndNoOtherFile) {
  succeed("train run.yaml");
  expect_failure(2, "--overwrite", "train run.yaml");
  expect_failure(2, "something else", "train run.yaml --overwrite --set data.split=run/split.npz");
  write("run/embeddings.h5", "mine");
  succeed("train run.yaml --overwrite --set data.split=[1,0,0]");
  EXPECT_FALSE(exists(path("run/predictions.h5")));
  EXPECT_EQ(read_file(path("run/embeddings.h5")), "mine");
  write("run/model.h5", "mine");
  expect_failure(2, "which edgestep did not write", "train run.yaml --overwrite");
}

TEST_F(ClassifyTest, KnnNumbersRowsOverAllTheFiles) {
  store_odd_events();
  fs::copy(path("odd.h5"), path("odd2.h5"));
  succeed(
      "knn run.yaml -o e.h5 --set graph.k=1 --set 'data.files=odd*.h5' --set "
      "graph.coordinates=hit_pmt");
  EXPECT_THAT(dataset<Index>("e.h5", "edge_index"),
              ElementsAre(1, 0, 1, 5, 4, 7, 6, 7, 11, 10, 0, 1, 2, 4, 5, 6, 7, 8, 10, 11));
  EXPECT_THAT(dataset<Index>("e.h5", "edge_offsets"), ElementsAre(0, 3, 3, 3, 5, 8, 8, 8, 10));
}

#if EDGESTEP_WITH_CUDA

TEST_F(ClassifyTest, EveryCommandRunsOnTheEmulatedModuleAsOnTheCpu) {
  for (const std::string device : {"cpu", "cuda"}) {
    for (const char* command : {"train run.yaml --set train.epochs=1 --set run.output={0}",
                                "classify cpu/model.h5 events.h5 --node-embeddings -o {0}/p.h5",
                                "knn run.yaml -o {0}/e.h5"}) {
      succeed(fmt::format(fmt::runtime(command), device) + " --set run.device=" + device,
              "EDGESTEP_CUDA_MODULE='" EDGESTEP_EMULATED_MODULE "'");
    }
  }
  EXPECT_NEAR(metrics("cuda")["history"][0]["loss"], metrics("cpu")["history"][0]["loss"], 1e-4);
  EXPECT_TRUE(
      close(dataset("cuda/p.h5", "node_embeddings"), dataset("cpu/p.h5", "node_embeddings")));
  EXPECT_TRUE(read_file(path("cuda/e.h5")) == read_file(path("cpu/e.h5")));
}

#endif

}  // namespace
}  // namespace edgestep::test
