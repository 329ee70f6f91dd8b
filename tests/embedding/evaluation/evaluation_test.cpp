#include <gmock/gmock.h>

#include "backend/device.h"
#include "embedding/evaluation/linear_probe.h"
#include "embedding/evaluation/link_prediction.h"
#include "embedding/ranking/pair_scores.h"
#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

TEST(LinkPredictionTest, AnUndirectedScoreIsTheMeanOfBothDirections) {
  const Embeddings embeddings{4, {1, 2, 3, 4, 5, 6, 7, 8}};
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  EXPECT_EQ(score_pairs(*cpu, {{2, true}, embeddings}, {{0, 1}})[0], 23);
  EXPECT_EQ(score_pairs(*cpu, {{2, false}, embeddings}, {{0, 1}})[0], (23 + 39) / 2.0);
}

TEST(LinkPredictionTest, BaselinesRankAWorkedExample) {
  // Hub 0 joins 1 to 4, and 5 joins 4 and 6. By Adamic-Adar, 4-6 (1 / ln 2) beats 1-2 (1 / ln 4),
  // which beats 0-6 and 1-5 (both 0). Their degree products are 2, 1, 4 and 2.
  const Graph graph{7, false, {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {4, 5}, {5, 6}}};
  const Embeddings zeros{2, std::vector<float>(14)};
  const LinkMetrics metrics = evaluate_links(
      cpu(), {graph, zeros}, {{{4, 6}, {1, 5}, {no_node, 1}}, {{1, 2}, {0, 6}, {2, no_node}}}, {2});
  EXPECT_EQ(metrics.unknown_pairs, 2);
  EXPECT_EQ(metrics.model.auc, 0.5);
  EXPECT_EQ(metrics.adamic_adar.auc, 2.5 / 4);
  EXPECT_EQ(metrics.degree_product.auc, 2.0 / 4);
  // By popularity, 1 is offered 4 and 5, 6 is offered 0 and 4, 5 is offered 0 and 1, and 4 misses.
  EXPECT_EQ(metrics.recall.nodes, 4);
  EXPECT_EQ(metrics.recall.popularity.recall, 0.75);
  EXPECT_DOUBLE_EQ(metrics.recall.popularity.ndcg, 0.75 / std::log2(3));
}

TEST(LinearProbeTest, GivesANodeAsManyLabelsAsItHas) {
  // Every node has class 0, which needs no signal, and one of two others, which column 0 tells.
  Embeddings embeddings{2, std::vector<float>(120, 1)};
  NodeLabels labels{.class_count = 3};
  for (Node node = 0; node < 60; ++node) {
    labels.nodes.push_back(node);
    labels.classes.push_back(node % 3 == 0 ? 2 : 1);
    labels.sets.push_back({labels.classes.back(), 0});
  }
  const ProbeMetrics blind = linear_probe(embeddings.matrix(), labels, 5, 0);
  EXPECT_DOUBLE_EQ(blind.accuracy, 100.0 / 120);
  EXPECT_DOUBLE_EQ(blind.majority, 100.0 / 120);
  EXPECT_DOUBLE_EQ(blind.macro_f1, (1 + 0.8 + 0) / 3);
  for (Index node = 0; node < 60; node += 3) embeddings.values[2 * node] = -1;
  EXPECT_EQ(linear_probe(embeddings.matrix(), labels, 5, 0).macro_f1, 1);
}

TEST(LinearProbeTest, FindsALinearSignalAndNoneInNoise) {
  // There are enough features to memorise the labels, so a leak between folds would show.
  Embeddings embeddings{100, random_floats(Index{150} * 100, -1, 1, 1)};
  NodeLabels labels{.class_count = 3};
  for (Node node = 0; node < 150; ++node) {
    labels.nodes.push_back(node);
    labels.classes.push_back(node % 3);
  }
  const ProbeMetrics noise = linear_probe(embeddings.matrix(), labels, 5, 0);
  EXPECT_NEAR(noise.accuracy, 1.0 / 3, 0.15);
  EXPECT_DOUBLE_EQ(noise.majority, 1.0 / 3);
  for (Index node = 0; node < 150; ++node) embeddings.values[node * 100 + node % 3] += 4;
  EXPECT_GT(linear_probe(embeddings.matrix(), labels, 5, 0).accuracy, 0.97);
}

}  // namespace
}  // namespace edgestep::test
