// Accuracy on public data, with settings that were fixed beforehand.
#include <fmt/format.h>

#include "cli/program_test.h"
#include "io/arrays/npz.h"

namespace edgestep::test {
namespace {

class PublicDataTest : public ProgramTest {
 protected:
  void SetUp() override {
    if (!exists(data_)) GTEST_SKIP() << data_ << " is absent";
    create_directory_symlink(data_, path("data"));
  }

  nlohmann::json train(const std::string& settings) {
    write("run.yaml",
          "model: {kind: watch_your_step}\nrun: {output: run, device: cpu}\n" + settings);
    succeed("train run.yaml");
    return metrics();
  }

  double link_auc(const std::string& graph, const std::string& extension, bool directed = false) {
    return train(fmt::format(
        "data: {{edges: {0}/train{1}, directed: {3}}}\n"
        "evaluate: {{links: {{edges: {0}/test{1}, non_edges: {0}/{2}}}}}\n",
        "data/link-prediction/" + graph, extension,
        directed ? "test.directed.neg.txt.gz" : "test.neg" + extension, directed))["link_auc"];
  }

  /// DGL's protocol: graph i is tested in fold i mod the number of folds, after the last epoch.
  double fold_accuracy(const std::string& data, Index graphs, Index folds, int epochs,
                       int seed = 0) {
    std::vector<Index> fold_of(graphs);
    for (Index graph = 0; graph < graphs; ++graph) fold_of[graph] = graph % folds;
    NpzWriter split;
    split.add("folds", view_of(fold_of));
    split.write(path("folds.npz"));
    write("run.yaml", data + "\nmodel: {kind: edge_conv}\nrun: {output: run, device: cpu}\n");
    succeed(fmt::format(
        "train run.yaml --overwrite --set data.split=folds.npz --set train.epochs={} --set "
        "'evaluate={{folds: {}, refit: false}}' --set train.seed={}",
        epochs, folds, seed));
    return metrics()["fold_accuracy"];
  }

 private:
  fs::path data_ = shared_folder() / "data";
};

TEST_F(PublicDataTest, PredictsWikiVote) { EXPECT_GE(link_auc("wiki-vote", ".txt", true), 0.938); }
TEST_F(PublicDataTest, PredictsFacebook) { EXPECT_GE(link_auc("soc-facebook", ".txt"), 0.992); }
TEST_F(PublicDataTest, PredictsAstroPh) { EXPECT_GE(link_auc("ca-AstroPh", ".txt.gz"), 0.981); }
TEST_F(PublicDataTest, PredictsHepTh) { EXPECT_GE(link_auc("ca-HepTh", ".txt"), 0.939); }
TEST_F(PublicDataTest, PredictsPpi) { EXPECT_GE(link_auc("ppi", ".txt"), 0.910); }

TEST_F(PublicDataTest, ClassifiesCora) {
  EXPECT_GE(
      train("data: {edges: data/node-classification/cora/edges.txt}\n"
            "evaluate: {labels: data/node-classification/cora/labels.txt}\n")["probe_accuracy"],
      0.80);
}

// Each bound is DGL's mean less one standard deviation.
TEST_F(PublicDataTest, ClassifiesMutag) {
  EXPECT_GE(fold_accuracy("data: {tu: data/graph-classification/MUTAG}", 188, 10, 100),
            0.840 - 0.109);
}

TEST_F(PublicDataTest, ClassifiesProteins) {
  EXPECT_GE(fold_accuracy("data: {tu: data/graph-classification/PROTEINS}", 1113, 5, 30),
            0.700 - 0.034);
}

// Here seeds differ by as much as that deviation (see docs/performance.md), hence their mean.
TEST_F(PublicDataTest, ClassifiesDalesObjects) {
  const std::string data =
      "data: {files: data/graph-classification/dales-objects/dales_dense128.h5, "
      "features: data, counts: num_points, labels: label}\ngraph: {k: 30}";
  double sum = 0;
  for (const int seed : {0, 1, 2}) sum += fold_accuracy(data, 499, 5, 20, seed);
  EXPECT_GE(sum / 3, 0.974 - 0.015);
}

}  // namespace
}  // namespace edgestep::test
