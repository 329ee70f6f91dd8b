#include "data/splits/link_split.h"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "support/graphs.h"

namespace edgestep::test {
namespace {

/// Each node's component, as the lowest node in it.
std::vector<Node> components(const Graph& graph) {
  std::vector<Node> lowest(graph.nodes);
  std::iota(lowest.begin(), lowest.end(), 0);
  for (Index round = 0; round < graph.nodes; ++round) {
    for (const Edge edge : graph.edges) {
      lowest[edge.source] = lowest[edge.target] =
          std::min(lowest[edge.source], lowest[edge.target]);
    }
  }
  return lowest;
}

TEST(LinkSplitTest, LeaksNothingAndDisconnectsNothing) {
  for (const GraphKind kind : graph_kinds) {
    const Graph graph = awkward_graph(60, kind);
    for (const double share : {0.1, 0.99}) {
      const LinkSplit split = hold_out_links(graph, share, 3);
      EXPECT_EQ(components(split.training), components(graph));
      EXPECT_EQ(split.training.edges.size() + split.held_out.size(), graph.edges.size());
      EXPECT_EQ(split.training.self_loops(), graph.self_loops());
      Dense rest = adjacency_of(graph);
      for (const Edge edge : split.held_out) {
        EXPECT_TRUE(graph.has_edge(edge));
        rest[edge.source][edge.target] = rest[edge.target][edge.source] = 0;
      }
      EXPECT_EQ(adjacency_of(split.training), rest);
    }
    EXPECT_NEAR(static_cast<double>(hold_out_links(graph, 0.1, 3).held_out.size()),
                0.1 * static_cast<double>(graph.edges.size()), 1.5);
    EXPECT_NE(hold_out_links(graph, 0.1, 3).held_out, hold_out_links(graph, 0.1, 4).held_out);
  }
}

TEST(LinkSplitTest, AReciprocalEdgeIsNoCycle) {
  EXPECT_TRUE(hold_out_links({2, true, {{0, 1}, {1, 0}}}, 0.5, 0).held_out.empty());
  const Graph triangle{3, true, {{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}}};
  const std::vector<Edge> held = hold_out_links(triangle, 0.1, 0).held_out;
  ASSERT_EQ(held.size(), 2);
  EXPECT_EQ(held[1], (Edge{held[0].target, held[0].source}));
}

TEST(LinkSplitTest, NonEdgesAreDistinctAndCrossTheSides) {
  for (const GraphKind kind : graph_kinds) {
    const Graph graph = awkward_graph(200, kind);
    const std::vector<Edge> pairs = draw_non_edges(graph, {}, 500, 1);
    EXPECT_EQ(std::set(pairs.begin(), pairs.end()).size(), 500);
    for (const Edge pair : pairs) {
      EXPECT_FALSE(pair.source == pair.target || graph.has_edge(pair));
      EXPECT_TRUE(!kind.bipartite || graph.sides[pair.source] != graph.sides[pair.target]);
    }
  }
}

TEST(LinkSplitTest, ANearlyCompleteGraphGivesTheNonEdgesThatItHas) {
  const Graph graph{4, false, {{0, 1}, {0, 2}, {0, 3}, {1, 2}}};
  EXPECT_THAT(draw_non_edges(graph, {{3, 1}}, 5, 0), testing::ElementsAre(Edge{2, 3}));
}

TEST(LinkSplitTest, TheNewestEdgesAreHeldOutAndLaterRepeatsAddNoWeight) {
  // 0-1 is repeated before and after the cut, and 2-3 and 0-3 share their time.
  const Graph listed{4, false, {{0, 1}, {3, 2}, {1, 0}, {1, 2}, {0, 3}, {0, 1}, {0, 2}}};
  const std::vector<double> times{1, 5, 2, 3, 5, 6, 4};
  for (const double share : {0.2, 0.4}) {
    const LinkSplit split = hold_out_latest(listed, times, share, Duplicates::sum);
    EXPECT_THAT(split.held_out, testing::ElementsAre(Edge{0, 3}, Edge{2, 3}));
    EXPECT_THAT(split.training.edges, testing::ElementsAre(Edge{0, 1}, Edge{0, 2}, Edge{1, 2}));
    EXPECT_THAT(split.training.weights, testing::ElementsAre(2, 1, 1));
  }
  EXPECT_EQ(hold_out_latest(listed, times, 0.99, Duplicates::merge).training.edges.size(), 1);
  EXPECT_TRUE(
      hold_out_latest(listed, std::vector(7, 1.0), 0.5, Duplicates::merge).held_out.empty());
}

}  // namespace
}  // namespace edgestep::test
