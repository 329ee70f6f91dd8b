#include <cmath>
#include <numeric>

#include <map>
#include "embedding/embedders/device_graph.h"
#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;

struct Uploaded {
  Uploaded(Backend& on, Graph host, DeviceGraph::Use use = DeviceGraph::Use::walks)
      : backend(on), graph(std::move(host)), resident(on, plan, graph.size(), use) {
    plan.allocate(backend);
    resident.start(graph);
  }

  /// Runs an operation that fills a matrix of nodes.
  template <class Operation>
  std::vector<Node> nodes_from(Index rows, Index columns, const Operation& operation) {
    const Buffer<Node> out = plan.reserve<Node>("test", rows, columns);
    plan.allocate(backend);
    operation(out.matrix());
    return fetch(out.view(), backend);
  }

  std::vector<Node> walk(const std::vector<Node>& starts, Index steps, Index first_item = 0) {
    const Buffer<Node> on_device = plan.reserve<Node>("test", std::ssize(starts));
    return nodes_from(std::ssize(starts), steps, [&](Matrix<Node> visited) {
      backend.upload(starts.data(), on_device.view());
      backend.walk(resident.csr(), {on_device.view(), first_item, {7, RandomUse::walks, 3}},
                   visited);
    });
  }

  std::vector<Node> negatives(RowRange sources, Index each) {
    return nodes_from(sources.count, each, [&](Matrix<Node> drawn) {
      backend.draw_negatives(resident.csr(), {sources, resident.sides(), {7, RandomUse::negatives}},
                             drawn);
    });
  }

  Backend& backend;
  Graph graph;
  MemoryPlan plan;
  DeviceGraph resident;
};

/// Expects `count` to lie within five standard deviations of a binomial count.
void expect_frequency(Index count, Index trials, double probability) {
  const auto n = static_cast<double>(trials);
  EXPECT_NEAR(static_cast<double>(count), n * probability,
              5 * std::sqrt(n * probability * (1 - probability)) + 1e-6);
}

using GraphOperationsTest = DeviceTest;

TEST_F(GraphOperationsTest, CsrHoldsBothDirectionsOfAnEdgeAndALoopOnce) {
  const Uploaded up(device(), {4, false, {{0, 1}, {0, 2}, {1, 1}, {1, 2}}, {1, 3, 2, 5}},
                    DeviceGraph::Use::powers);
  const Csr csr = up.resident.csr();
  EXPECT_THAT(fetch(csr.offsets), ElementsAre(0, 2, 5, 7, 7));
  EXPECT_THAT(fetch(csr.targets), ElementsAre(1, 2, 0, 1, 2, 0, 1));
  EXPECT_THAT(fetch(csr.probabilities), ElementsAre(0.25, 0.75, 0.125, 0.25, 0.625, 0.375, 0.625));
}

TEST_F(GraphOperationsTest, ACsrOfSeveralPiecesListsEveryArcInOrder) {
  for (const GraphKind kind : {GraphKind{.weighted = true}, {.directed = true}}) {
    const Uploaded up(device(), awkward_graph(9000, kind), DeviceGraph::Use::powers);
    ASSERT_GT(up.graph.edges.size(), 1 << 14);
    std::vector<std::map<Node, double>> arcs(up.graph.nodes);
    for (Index i = 0; const auto [source, target] : up.graph.edges) {
      if (!kind.directed) arcs[target][source] = up.graph.weight(i);
      arcs[source][target] = up.graph.weight(i++);
    }
    std::vector<Index> offsets{0};
    std::vector<Node> targets;
    std::vector<double> probabilities;
    for (const std::map<Node, double>& own : arcs) {
      double total = 0;
      for (const auto& arc : own) total += arc.second;
      for (const auto& [target, weight] : own) {
        targets.push_back(target);
        probabilities.push_back(weight / total);
      }
      offsets.push_back(std::ssize(targets));
    }
    EXPECT_EQ(fetch(up.resident.csr().offsets), offsets);
    EXPECT_EQ(fetch(up.resident.csr().targets), targets);
    EXPECT_TRUE(close(fetch(up.resident.csr().probabilities), probabilities));
  }
}

TEST_F(GraphOperationsTest, BuildingACsrTakesAtMostTwentyBytesAnEdge) {
  for (const bool weighted : {false, true}) {
    const GraphSize size{.nodes = 65'000'000, .edges = 1'800'000'000, .weighted = weighted};
    MemoryPlan plan;
    const DeviceGraph graph(device(), plan, size, DeviceGraph::Use::walks);
    EXPECT_LE(plan.total_bytes(), (weighted ? 20 : 12) * size.edges);
  }
}

TEST_F(GraphOperationsTest, ArcsBeyondFourBillionAreFound) {
  constexpr Index far = (Index{1} << 32) + 5;
  const Csr graph{upload<Index>({far, far + 1, far + 3, far + 3}),
                  shifted(upload<Node>({1, 0, 2}), far),
                  {},
                  shifted(upload<std::uint32_t>({UINT32_MAX, 0, UINT32_MAX}), far)};
  const auto nodes = as_matrix(uninitialised<Node>(40), 1, 40);
  device().walk(graph, {upload<Node>({0}), 0, {7, RandomUse::walks}},
                as_matrix(View<Node>{nodes.data, 3}, 1, 3));
  EXPECT_THAT(fetch(nodes.with_columns(0, 3)), ElementsAre(1, 2, no_node));
  device().draw_negatives(graph, {{1, 1}, {}, {7, RandomUse::negatives}}, nodes);
  EXPECT_THAT(fetch(nodes), testing::AllOf(testing::Each(testing::AnyOf(1, no_node)),
                                           testing::Contains(no_node)));
}

TEST_F(GraphOperationsTest, AnAverageCoversANodeAndItsNeighbours) {
  constexpr Index nodes = 83;
  constexpr Index width = 48;
  const std::vector<float> rows = coarse(random_floats(nodes * width, -1, 1, 1));
  for (const auto& [kind, precision] : {std::pair(GraphKind{.weighted = true}, Precision::float32),
                                        {{.directed = true}, Precision::bfloat16}}) {
    const Uploaded up(device(), awkward_graph(nodes, kind));
    const Dense adjacency = adjacency_of(up.graph);
    std::vector<double> expected(rows.begin(), rows.end());
    for (Index i = 0; i < nodes * width; ++i) {
      double count = 1;
      for (Index other = 0; other < nodes; ++other) {
        if (adjacency[i / width][other] == 0) continue;
        expected[i] += rows[other * width + i % width];
        ++count;
      }
      expected[i] /= count;
    }
    const Mixed out = upload(rows, width, precision);
    for (const RowRange some : {RowRange{0, 7}, {7, nodes - 7}})
      device().average_neighbours(up.resident.csr(), upload(rows, width, precision), some.first,
                                  out.with_rows(some));
    EXPECT_TRUE(close(fetch(ConstMixed(out)), expected, tolerance_of(precision)));
  }
}

TEST_F(GraphOperationsTest, NodesAreLocatedAmongInterleavedRows) {
  for (const Node step : {1, 2, 3, 7, 49}) {
    for (const Node first : {0, step - 1}) {
      std::vector<Node> nodes{no_node};
      for (Node i = 0; i < 200; ++i) nodes.insert(nodes.end(), {i, INT32_MAX - 1 - i});
      const View<Node> located = upload(nodes);
      device().locate_nodes({first, INT32_MAX / step, step}, located);
      for (Node& node : nodes)
        node = node >= first && (node - first) % step == 0 ? (node - first) / step : no_node;
      EXPECT_EQ(fetch(located), nodes) << first << " by " << step;
    }
  }
}

TEST_F(GraphOperationsTest, AHubAveragesSomeOfItsNeighbours) {
  Graph star{2049, true};
  std::vector<float> rows(star.nodes * row_alignment);
  for (Node leaf = 1; leaf < star.nodes; ++leaf) {
    star.edges.push_back({0, leaf});
    rows[leaf * row_alignment] = leaf % 2 == 1 ? 1025 : 7;
  }
  const Uploaded up(device(), star);
  const Matrix<float> out = blank(star.nodes, row_alignment);
  device().average_neighbours(up.resident.csr(), upload(rows, row_alignment), 0, out);
  EXPECT_FLOAT_EQ(fetch(out)[0], 1024);
}

TEST_F(GraphOperationsTest, PowersOfTheTransposeAreThoseOfTheTransitionMatrix) {
  constexpr Index nodes = 83;
  const std::vector<float> scales = random_floats(nodes, 1, 2, 5);
  for (const GraphKind kind : graph_kinds) {
    for (const RowRange sources : {RowRange{0, 1}, RowRange{2, 21, 3}, RowRange{0, nodes}}) {
      const Uploaded up(device(), awkward_graph(nodes, kind), DeviceGraph::Use::powers);
      const Index arcs = up.graph.arcs();
      const SparseMatrix transposed{uninitialised<Index>(nodes + 1), uninitialised<Node>(arcs),
                                    uninitialised<Node>(arcs), uninitialised<float>(arcs)};
      const auto first =
          as_matrix(uninitialised<float>(nodes * sources.count), nodes, sources.count);
      const auto second = upload(std::vector<float>(first.size(), 7), sources.count);
      device().transpose(up.resident.csr(), transposed,
                         scratch(device().transpose_scratch_bytes(arcs)));
      device().transition_rows(up.resident.csr(), sources, upload(scales), first);
      device().spmm(transposed, first, second,
                    scratch(device().spmm_scratch_bytes(nodes, arcs, sources.count)));

      const Dense once = transitions_of(up.graph);
      for (const auto& [actual, power] : {std::pair(first, once), {second, multiply(once, once)}}) {
        std::vector<double> expected;
        for (Index node = 0; node < nodes; ++node) {
          for (Index i = 0; i < sources.count; ++i) {
            expected.push_back(scales[sources[i]] * power[sources[i]][node]);
          }
        }
        EXPECT_TRUE(close(fetch(actual), expected));
      }
    }
  }
}

TEST_F(GraphOperationsTest, AnArcOfVanishingProbabilityStaysAboveZero) {
  const Uploaded up(device(), {3, true, {{0, 1}, {0, 2}}, {1e-37F, 1e37F}},
                    DeviceGraph::Use::powers);
  const auto out = as_matrix(uninitialised<float>(3), 3, 1);
  device().transition_rows(up.resident.csr(), {0, 1}, upload<float>({1, 1, 1}), out);
  EXPECT_THAT(fetch(out), ElementsAre(0, testing::Gt(0), 1));
}

TEST_F(GraphOperationsTest, WalksVisitNodesAsThePowersOfTheTransitionMatrixSay) {
  constexpr Index walks = 8000;
  constexpr Index steps = 6;
  for (const GraphKind kind : graph_kinds) {
    Uploaded up(device(), awkward_graph(11, kind));
    const std::vector<Node> visited = up.walk(std::vector<Node>(walks, 0), steps);
    const Dense transitions = transitions_of(up.graph);
    Dense power = transitions;
    for (Index step = 0; step < steps; ++step, power = multiply(power, transitions)) {
      for (Node node = 0; node < up.graph.nodes; ++node) {
        Index count = 0;
        for (Index walk = 0; walk < walks; ++walk) count += visited[walk * steps + step] == node;
        expect_frequency(count, walks, power[0][node]);
      }
    }
  }
}

TEST_F(GraphOperationsTest, AWalkEndsWhereThereIsNoWayOn) {
  Uploaded up(device(), {4, true, {{0, 1}, {1, 2}}});
  EXPECT_THAT(up.walk({0, 3}, 4), ElementsAre(1, 2, -1, -1, -1, -1, -1, -1));
}

TEST_F(GraphOperationsTest, AWalkDependsOnItsItemAndNotOnItsBatch) {
  Uploaded up(device(), awkward_graph(40, {}));
  const std::vector<Node> all = up.walk(std::vector<Node>(100, 0), 5);
  EXPECT_EQ(up.walk(std::vector<Node>(30, 0), 5, 70), std::vector(all.begin() + 350, all.end()));
}

TEST_F(GraphOperationsTest, WalksAndNegativesAreIdenticalToTheCpus) {
  std::vector<Node> starts(301);
  std::iota(starts.begin(), starts.end(), 0);
  for (const GraphKind kind : graph_kinds) {
    Uploaded here(device(), awkward_graph(301, kind));
    Uploaded there(cpu(), here.graph);
    EXPECT_EQ(fetch(here.resident.csr().thresholds), fetch(there.resident.csr().thresholds, cpu()));
    EXPECT_EQ(here.walk(starts, 9, Index{1} << 33), there.walk(starts, 9, Index{1} << 33));
    EXPECT_EQ(here.negatives({1, 100, 3}, 7), there.negatives({1, 100, 3}, 7));
  }
}

TEST_F(GraphOperationsTest, NegativesAreUniformOverCandidatesAndNeverNeighbours) {
  constexpr Index nodes = 12;
  constexpr Index each = 3001;
  for (const GraphKind kind : graph_kinds) {
    Uploaded up(device(), awkward_graph(nodes, kind));
    const std::vector<Node> drawn = up.negatives({0, nodes}, each);
    const Dense adjacency = adjacency_of(up.graph);
    for (Index source = 0; source < nodes; ++source) {
      const double candidates = !kind.bipartite ? nodes : up.graph.sides[source] == 0 ? 4 : 8;
      const auto row = drawn.begin() + source * each;
      for (Node node = 0; node < nodes; ++node) {
        const bool same_side = kind.bipartite && up.graph.sides[source] == up.graph.sides[node];
        expect_frequency(std::count(row, row + each, node), each,
                         same_side || adjacency[source][node] > 0 ? 0 : 1 / candidates);
      }
    }
  }
}

TEST_F(GraphOperationsTest, ADirectedCsrHasEachArcsProbabilityAndThreshold) {
  const Csr graph{uninitialised<Index>(4), uninitialised<Node>(3), uninitialised<float>(3),
                  uninitialised<std::uint32_t>(3)};
  const Graph listed{3, true, {{0, 1}, {0, 2}, {2, 0}}, {1, 3, 5}};
  device().build_csr({view_of(listed.edges), view_of(listed.weights), true}, graph,
                     scratch(device().build_csr_scratch_bytes(3, 3)));
  EXPECT_THAT(fetch(graph.offsets), ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(fetch(graph.targets), ElementsAre(1, 2, 0));
  EXPECT_THAT(fetch(graph.probabilities), ElementsAre(0.25, 0.75, 1));
  EXPECT_THAT(fetch(graph.thresholds), ElementsAre(UINT32_MAX / 4, UINT32_MAX, UINT32_MAX));
}

}  // namespace
}  // namespace edgestep::test
