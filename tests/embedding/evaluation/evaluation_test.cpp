#include <gmock/gmock.h>

#include "embedding/evaluation/linear_probe.h"
#include "embedding/evaluation/link_prediction.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

TEST(LinkPredictionTest, AnUndirectedScoreIsTheMeanOfBothDirections) {
  const Embeddings embeddings{4, {1, 2, 3, 4, 5, 6, 7, 8}};
  EXPECT_EQ(link_score(embeddings.matrix(), true, {0, 1}), 23);
  EXPECT_EQ(link_score(embeddings.matrix(), false, {0, 1}), (23 + 39) / 2.0);
}

TEST(LinkPredictionTest, BaselinesRankAWorkedExample) {
  // Hub 0 joins 1 to 4, and 5 joins 4 and 6. By Adamic-Adar, 4-6 (1 / ln 2) beats 1-2 (1 / ln 4),
  // which beats 0-6 and the pair with an unknown node (both 0). Their degree products: 2, 1, 4, 0.
  const Graph graph{7, false, {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {4, 5}, {5, 6}}};
  const LinkMetrics metrics = evaluate_links(graph, {2, std::vector<float>(14)},
                                             {{{4, 6}, {no_node, 1}}, {{1, 2}, {0, 6}}});
  EXPECT_EQ(metrics.model.auc, 0.5);
  EXPECT_EQ(metrics.adamic_adar.auc, 2.5 / 4);
  EXPECT_EQ(metrics.degree_product.auc, 1.0 / 4);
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
