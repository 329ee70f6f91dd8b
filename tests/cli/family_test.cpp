#include <fmt/format.h>

#include "cli/program_test.h"
#include "support/arrays.h"
#include "support/device.h"

namespace edgestep::test {
namespace {

/// A folder with events.h5, and the start of a command that trains a file of configs/ on it.
class FamilyProgramTest : public ProgramTest {
 protected:
  void SetUp() override {
    succeed("generate events -o events.h5 --events 21 --min-hits 0 --max-hits 40");
  }

  /// Its 17 training graphs leave a last batch of one.
  static std::string train(const std::string& name) {
    return fmt::format(
        "train '{}/configs/{}.yaml' --overwrite --set 'run={{output: run, device: cpu}}' "
        "--set 'data={{files: events.h5, offsets: event_hits_index, labels: labels, split: [0.8, "
        "0, 0.2], "
        "features: [{{file: geometry.npz, dataset: position, rows: hit_pmt, scale: 0.01}}]}}' "
        "--set train.epochs=2 --set train.batch_size=8 {}",
        source_folder().string(), name, name == "dyn_edge" ? "--set graph.homophily=2 " : "");
  }
};

TEST_F(FamilyProgramTest, EachConfigurationTrainsAndItsModelAndItsRecordRepeatTheRun) {
  for (const auto& [name, pooled] :
       {std::pair{"dgcnn", 2048}, {"particle_net", 256}, {"dyn_edge", 1024}}) {
    SCOPED_TRACE(name);
    succeed(train(name) + "--set 'train.augment={subset: 30, rotate: 2, jitter: 0.01}'");
    ASSERT_EQ(metrics()["graphs"]["train"], 17);
    const std::vector<float> expected = dataset("run/predictions.h5", "probabilities");

    succeed("classify run/model.h5 events.h5 -o all.h5 --graph-embeddings --overwrite");
    EXPECT_EQ(dataset("all.h5", "graph_embeddings").size(), 21 * pooled);
    const std::vector<float> all = dataset("all.h5", "probabilities");
    std::vector<float> of_tested;
    for (const Index graph : dataset<Index>("run/predictions.h5", "index")) {
      of_tested.insert(of_tested.end(), all.begin() + 3 * graph, all.begin() + 3 * graph + 3);
    }
    EXPECT_TRUE(close(of_tested, expected, 1e-4));

    succeed("train run/config.yaml --overwrite --set run.output=again --set run.threads=3");
    EXPECT_EQ(dataset("again/predictions.h5", "probabilities"), expected);
  }
}

TEST_F(FamilyProgramTest, ABatchThatCannotFitIsRefusedWithTheLargestSizeThatCan) {
  succeed("generate events -o events.h5 --events 21 --overwrite");
  const std::string dry =
      train("dgcnn") + "--dry-run --set run.memory_limit=200MiB --set train.batch_size=";
  const Outcome refused = run(dry + "16");
  EXPECT_EQ(refused.status, 2);
  const std::string lead = "train.batch_size ";
  ASSERT_THAT(refused.errors, HasSubstr(lead));
  const int size = std::stoi(refused.errors.substr(refused.errors.rfind(lead) + lead.size()));
  succeed(dry + std::to_string(size));
  expect_failure(2, "batch norm needs a whole batch", dry + std::to_string(size + 1));
  succeed(dry + "16 --set train.augment.subset=500");
  expect_failure(2, "does not fit even alone", dry + "16 --set run.memory_limit=20MiB");
}

TEST_F(FamilyProgramTest, SettingsThatCannotWorkAreNamed) {
  for (const auto& [setting, message] :
       {std::pair{"graph.dynamic=[64]", "names channel 64, but layer 1 has those from 0 to 63"},
        {"train.batch_size=1' --set 'model.head.batch_norm=true", "must be at least 2"},
        {"model.widths=[[]]", "model.widths must be"},
        {"model.head.widths=[]", "model.head.dropout has no effect without model.head.widths"},
        {"train.augment.scale=[2, 1]", "the least factor and the greatest"},
        {"train.augment.subset=1.5", "a whole number of nodes"},
        {"train.augment.rotate=0", "graph.coordinates has 2 columns"}}) {
    expect_failure(2, message, fmt::format("{} --set '{}'", train("particle_net"), setting));
  }
}

/// points.h5 has two far clusters of 20 points, which alternate, and a column of noise.
class PointEmbeddingTest : public ProgramTest {
 protected:
  void SetUp() override {
    for (int i = 0; i < 40; ++i) {
      values.insert(values.end(), {i % 2 * 100.0 + i % 7, i * 0.1, i * 7919 % 40 * 1000.0});
      ids.push_back(1000 + i);
    }
  }

  std::string embed(const std::string& more) const {
    write_hdf5(path("points.h5"), {{"x", values, {40, 3}}, {"names", ids}});
    return "embed points.h5 -o out.h5 --overwrite --set 'graph={k: 4, coordinates: [0, 1]}' "
           "--set data.points.dataset=x --set model.dimension=8 " +
           more;
  }

  std::vector<double> values;
  std::vector<double> ids;
};

TEST_F(PointEmbeddingTest, TheGraphOfNearestNeighboursIsEmbedded) {
  succeed(embed("--set data.points.ids=names --set data.directed=true"));
  EXPECT_EQ(dataset<std::string>("out.h5", "node_ids")[39], "1039");
  const std::vector<Index> ends = dataset<Index>("out.h5", "edge_index");
  ASSERT_EQ(ends.size(), 2 * 160);
  for (Index i = 0; i < 160; ++i) {
    EXPECT_EQ(ends[i], i / 4);
    EXPECT_EQ(ends[i] % 2, ends[160 + i] % 2);
  }

  std::string labels;
  for (int i = 0; i < 40; ++i) labels += fmt::format("{} {}\n", i, i % 2);
  write("labels.txt", labels);
  write("run.yaml",
        "data: {points: {file: points.h5, dataset: x}}\ngraph: {k: 4, coordinates: '0:2'}\n"
        "model: {kind: watch_your_step}\nevaluate: {labels: labels.txt}\nrun: {output: run}\n");
  succeed("train run.yaml");
  succeed("train run/config.yaml --set run.output=again");
  EXPECT_EQ(metrics("again")["probe_accuracy"], 1);
}

TEST_F(PointEmbeddingTest, BadPointsAndKeysAreNamed) {
  succeed(embed("--set data.points.dataset=null"));  // The ids are no table.
  expect_failure(2, "data.weighted has no effect without data.edges",
                 embed("--set data.weighted=true"));
  ids[9] = ids[2];
  expect_failure(2, "rows 2 and 9 both have the id '1002'", embed("--set data.points.ids=names"));
  values[16] = NAN;
  expect_failure(2, "row 5, column 1: nan", embed(""));
}

}  // namespace
}  // namespace edgestep::test
