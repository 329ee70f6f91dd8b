#include <gmock/gmock.h>

#include <cmath>

#include "edge_conv/tasks/classification_metrics.h"

namespace edgestep::test {
namespace {

TEST(ClassificationTest, MetricsMatchAWorkedExample) {
  const std::vector<float> probabilities{0.8F, 0.2F, 0, 0.4F, 0.6F, 0,
                                         0.4F, 0.6F, 0, 0.1F, 0.9F, 0};
  const std::vector labels{0, 0, 1, 1};
  const ClassificationMetrics metrics =
      measure_classification(as_matrix(view_of(probabilities), 4, 3), view_of(labels));
  EXPECT_EQ(metrics.accuracy, 0.75);
  EXPECT_EQ(metrics.confusion, (std::vector<std::vector<Index>>{{1, 1, 0}, {0, 2, 0}, {0, 0, 0}}));
  EXPECT_EQ(metrics.classes[0].recall, 0.5);
  EXPECT_EQ(metrics.classes[1].precision, 2.0 / 3);
  EXPECT_EQ(metrics.classes[2].precision, std::nullopt);
  EXPECT_EQ(metrics.auc, 3.5 / 4);
  EXPECT_DOUBLE_EQ(metrics.mean_iou, (1.0 / 2 + 2.0 / 3) / 2);
}

TEST(ClassificationTest, TheRejectionCountsTheBackgroundThatPassesOrTies) {
  std::vector<float> probabilities;
  for (const float signal : {0.9F, 0.8F, 0.5F, 0.2F, 0.8F, 0.4F, 0.3F, 0.1F, 0.1F, 0.0F, 1.0F})
    probabilities.insert(probabilities.end(), {1 - signal, signal});
  const std::vector labels{1, 1, 1, 1, 0, 0, 0, 0, 0, 0, -1};
  const ClassificationMetrics metrics = measure_classification(
      as_matrix(view_of(probabilities), 11, 2), view_of(labels), {0.25, 0.5, 1});
  EXPECT_THAT(metrics.classes[1].rejections, testing::ElementsAre(INFINITY, 6, 2));
}

}  // namespace
}  // namespace edgestep::test
