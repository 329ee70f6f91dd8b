// Graphs that are large enough for the threads to share the work, beside the standard library.
#include <gmock/gmock.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <map>
#include <numeric>
#include <random>

#include "base/parallel_shuffle.h"
#include "data/graph/adjacency_lists.h"
#include "data/graph/node_ids.h"

namespace edgestep::test {
namespace {

class LargeGraphTest : public testing::TestWithParam<int> {
 protected:
  template <class Work>
  static void on_threads(const Work& work) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, GetParam());
    tbb::task_arena(GetParam()).execute(work);
  }

  Node draw(Node bound) { return static_cast<Node>(random_() % bound); }

 private:
  std::mt19937 random_{1};
};

TEST_P(LargeGraphTest, EdgesAreSortedAndJoinedAndListedByNode) {
  Graph plain{500};
  std::vector<float> weights;
  std::map<Edge, float> sums;
  for (int i = 0; i < 140'000; ++i) {
    // A third of the edges are one edge, which no quantile can divide.
    const Edge edge = i % 3 == 0 ? Edge{9, 7} : Edge{draw(500), draw(20)};
    plain.edges.push_back(edge);
    sums[plain.oriented(edge)] += weights.emplace_back(1 + draw(4));
  }
  Graph summed = plain;
  summed.weights = weights;
  Graph expected;
  std::vector<std::vector<Node>> neighbours(500);
  for (const auto& [edge, sum] : sums) {
    expected.edges.push_back(edge);
    expected.weights.push_back(sum);
    if (edge.source == edge.target) continue;
    neighbours[edge.source].push_back(edge.target);
    neighbours[edge.target].push_back(edge.source);
  }
  on_threads([&] {
    simplify(plain, Duplicates::merge);
    simplify(summed, Duplicates::sum);
    const AdjacencyLists lists(plain, AdjacencyLists::Way::both);
    for (Node node = 0; node < 500; ++node)
      EXPECT_TRUE(std::ranges::equal(lists[node], neighbours[node])) << node;
  });
  EXPECT_TRUE(plain.edges == expected.edges);
  EXPECT_TRUE(summed.edges == expected.edges);
  EXPECT_TRUE(summed.weights == expected.weights);
}

TEST_P(LargeGraphTest, IdsOfEveryKindAreNumberedByFirstAppearance) {
  NodeIds ids;
  std::map<std::pair<std::string, int>, Node> expected;
  const std::array<std::string, 8> prefixes{
      "", "", "0", "-", "+", "9223372036854775", "n", "a long name "};
  for (int block = 0; block < 6; ++block) {
    // The same numbers come as integers and as text, and they are sparse before they are dense.
    std::vector<Index> integers(5000);
    std::vector<std::string> texts;
    for (Index& id : integers) {
      id = Index{draw(4000) - 100} * (draw(9) == 0 ? 12'345'679 : 1);
      texts.push_back((block % 2 == 0 ? prefixes[draw(8)] : "") + std::to_string(id));
    }
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    std::vector<Edge> edges(2500);
    on_threads([&] {
      block % 2 == 0
          ? ids.add_edges(IdPairs{views.data(), &views[1], 2500, 2}, 1, edges.data())
          : ids.add_edges(IdPairs{integers.data(), &integers[1], 2500, 2}, 1, edges.data());
    });
    for (int i = 0; i < 5000; ++i) {
      const Node node = expected.emplace(std::pair(texts[i], i % 2), expected.size()).first->second;
      ASSERT_EQ(i % 2 == 0 ? edges[i / 2].source : edges[i / 2].target, node) << texts[i];
    }
  }
  NodeIds copy;
  for (Node node = 0; node < ids.size(); ++node) copy.append(ids[node], ids.sides()[node]);
  copy.index_all();
  for (const auto& [id, node] : expected)
    ASSERT_EQ(copy.find(id.first, static_cast<std::uint8_t>(id.second)), node) << id.first;
}

TEST_P(LargeGraphTest, ShufflesInParallelAreThoseOfOneSequence) {
  std::vector<int> items(40'000);
  std::iota(items.begin(), items.end(), 0);
  std::vector<int> expected = items;
  const RandomStream stream{5, RandomUse::holdout};
  RandomSequence sequence(stream);
  Index drawn = 0;
  for (const Index count : {40'000, 0, 1, 33'333}) {
    sequence.shuffle(view_of(expected).part(0, count));
    on_threads([&] { drawn = shuffle_in_parallel(view_of(items).part(0, count), stream, drawn); });
  }
  EXPECT_TRUE(items == expected);
}

INSTANTIATE_TEST_SUITE_P(Threads, LargeGraphTest, testing::Values(1, 3));

}  // namespace
}  // namespace edgestep::test
