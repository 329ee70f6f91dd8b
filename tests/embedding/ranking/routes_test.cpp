#include "embedding/ranking/routes.h"

#include <gmock/gmock.h>

#include <set>

namespace edgestep::test {
namespace {

TEST(RouteArcsTest, AHubKeepsABoundedSampleThatFavoursHeavyArcs) {
  Graph star{5001};
  for (Node leaf = 1; leaf < star.nodes; ++leaf) {
    star.edges.push_back({0, leaf});
    star.weights.push_back(leaf % 50 == 0 ? 1000 : 1);
  }
  const RouteArcs arcs(star, 'o');
  ASSERT_EQ(arcs.offsets[1], 1024);
  EXPECT_EQ(arcs.offsets.back(), 1024 + 5000);
  const std::set<Node> kept(arcs.targets.begin(), arcs.targets.begin() + 1024);
  EXPECT_EQ(kept.size(), 1024);
  EXPECT_EQ(std::ranges::count_if(kept, [](Node leaf) { return leaf % 50 == 0; }), 100);
  // The degree still counts every arc, at a mean weight of 1.
  EXPECT_NEAR(arcs.arrivals[0] * arcs.arrivals[0], 5000, 0.01);
}

}  // namespace
}  // namespace edgestep::test
