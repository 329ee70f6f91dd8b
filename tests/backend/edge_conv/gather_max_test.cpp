#include <cmath>
#include <numeric>

#include "support/edge_batch.h"

namespace edgestep::test {
namespace {

class GatherMaxTest : public EdgeBatchTest {
 protected:
  Maxima maxima_for(Activation activation, Mixed out, Index winner_columns) {
    return {activation, out,
            as_matrix(uninitialised<Winner>(out.rows * winner_columns), out.rows, winner_columns)};
  }
};

TEST_F(GatherMaxTest, TiesGoToTheFirstNeighbourForwardAndBackward) {
  constexpr Activation activation{Activation::Kind::leaky_relu, 0.25F};
  const auto lists = stored_neighbours(batch);
  const Index nodes = shape.nodes;
  for (const Index width : {16, 240}) {
    std::vector<float> relative = random_floats(nodes * width, -2, 2, 1);
    for (float& value : relative) value = std::round(value);
    const std::vector<float> own = random_floats(nodes * width, -3, 1, 2);
    const std::vector<float> bias = random_floats(width, -1, 1, 3);
    const std::vector<float> gradient = coarse(random_floats(nodes * width, -1, 1, 4));

    std::vector<double> out(own.size());
    std::vector<double> own_gradient(own.size());
    std::vector<double> relative_gradient(own.size());
    for (Index i = 0; i < nodes * width; ++i) {
      Index winner = -1;
      for (const Node source : lists[i / width]) {
        const Index offered = source * width + i % width;
        if (winner < 0 || relative[offered] > relative[winner]) winner = offered;
      }
      if (winner < 0) continue;
      const double message = own[i] + relative[winner] - relative[i] + bias[i % width];
      const double slope = message > 0 ? 1 : 0.25;
      out[i] = slope * message;
      own_gradient[i] = slope * gradient[i];
      relative_gradient[i] -= own_gradient[i];
      relative_gradient[winner] += own_gradient[i];
    }

    const Messages messages{node_rows(own, width), node_rows(relative, width), upload(bias, width)};
    const auto check = [&](const Maxima& maxima, const MixedGradients& found) {
      const double tolerance = tolerance_of(maxima.out.precision);
      EXPECT_TRUE(close(fetch(maxima.out), out, tolerance));
      EXPECT_TRUE(close(fetch(found.own), own_gradient));
      EXPECT_TRUE(close(fetch(found.relative), relative_gradient, tolerance));
    };

    Backend& backend = device();
    for (const Precision precision : stored_precisions()) {
      const auto stale = [&] { return upload(own, width, precision); };
      Maxima maxima = maxima_for(activation, stale(), backend.winner_columns(width));
      Scratch memory = scratch(backend.gather_max_scratch_bytes(shape, width, precision));
      // A GPU lays its sums out by the size that a graph may have.
      for (const Index largest_graph : {70, 2000, 4000, 9000, 1'000'000}) {
        if (width > 16 && largest_graph > 70 && largest_graph < 10'000) continue;
        Neighbours bounded = neighbours;
        bounded.largest_graph = largest_graph;
        backend.gather_max(bounded, messages, maxima, memory);
        const MixedGradients found{stale(), stale()};
        backend.scatter_max(bounded, {}, maxima, upload(gradient, width, precision), found, memory);
        check(maxima, found);
      }

      SCOPED_TRACE("the composed default");
      maxima = maxima_for(activation, stale(), backend.FusedOperations::winner_columns(width));
      const MixedGradients found{stale(), stale()};
      memory = scratch(backend.FusedOperations::gather_max_scratch_bytes(shape, width, precision));
      backend.FusedOperations::gather_max(neighbours, messages, maxima, memory);
      backend.FusedOperations::scatter_max(neighbours, reversed, maxima,
                                           upload(gradient, width, precision), found, memory);
      check(maxima, found);
    }
  }
}

TEST_F(GatherMaxTest, AHubGetsEveryGradientOfAnySizeAndNanIsNotHidden) {
  constexpr Index nodes = 600;
  constexpr Index width = 16;
  std::vector<Index> offsets(nodes + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  Neighbours star{upload<Index>({0, nodes}), upload(offsets), upload(std::vector<Node>(nodes, 0))};
  const Matrix<float> zeros = upload(std::vector<float>(nodes * width), width);
  const Maxima maxima = maxima_for({}, blank(nodes, width), device().winner_columns(width));
  const Scratch memory =
      scratch(device().gather_max_scratch_bytes({1, nodes, nodes}, width, Precision::float32));

  for (const Index largest_graph : {nodes, Index{1'000'000}}) {
    star.largest_graph = largest_graph;
    device().gather_max(star, {zeros, zeros}, maxima, memory);
    for (const float each : {0x1.8p-90F, 0x1.8p100F, 0.0F, NAN}) {
      const MixedGradients found{blank(nodes, width), blank(nodes, width)};
      device().scatter_max(star, {}, maxima, upload(std::vector(nodes * width, each), width), found,
                           memory);
      const std::vector<float> sums = fetch(found.relative);
      EXPECT_THAT(sums.front(), testing::NanSensitiveFloatEq((nodes - 1) * each));
      EXPECT_THAT(sums.back(), testing::NanSensitiveFloatEq(-each));
    }
  }
}

TEST_F(GatherMaxTest, EveryPlaceOfAListOfAnyLengthCanWin) {
  // Node i has the neighbours 0 to i − 1. In channel c, node c beats all others, which tie.
  constexpr Index nodes = 41;
  constexpr Index width = 48;
  std::vector<Index> offsets{0};
  std::vector<Node> sources;
  std::vector<float> relative(nodes * width);
  std::vector<float> expected(nodes * width);
  for (Node node = 0; node < nodes; ++node) {
    for (Node source = 0; source < node; ++source) sources.push_back(source);
    offsets.push_back(std::ssize(sources));
    relative[node * width + node] = 1;
    for (Index channel = 0; node > 0 && channel < width; ++channel) {
      expected[node * width + channel] -= 1;
      expected[(channel < node ? channel : 0) * width + channel] += 1;
    }
  }
  const Neighbours lists{upload<Index>({0, nodes}), upload(offsets), upload(sources)};
  const Matrix<float> ones = upload(std::vector<float>(nodes * width, 1), width);
  const Maxima maxima = maxima_for({}, blank(nodes, width), device().winner_columns(width));
  const Scratch memory = scratch(
      device().gather_max_scratch_bytes({1, nodes, offsets.back()}, width, Precision::float32));
  const MixedGradients found{blank(nodes, width), blank(nodes, width)};
  device().gather_max(lists, {ones, upload(relative, width)}, maxima, memory);
  device().scatter_max(lists, {}, maxima, ones, found, memory);
  EXPECT_EQ(fetch(found.relative), expected);
}

// A GPU keeps only 16 bits of a winner's number.
TEST_F(GatherMaxTest, AGradientFindsItsWinnerInAGraphThatSpansNode65536) {
  constexpr Index first = 65'530;
  constexpr Index nodes = first + 12;
  constexpr Index width = 16;
  std::vector<Index> graph_offsets;
  for (Index node = 0; node < first; node += 8192) graph_offsets.push_back(node);
  graph_offsets.insert(graph_offsets.end(), {first, nodes});
  // The last graph's first node and its last have each other as their only neighbour.
  std::vector<Index> offsets(nodes + 1);
  std::fill(offsets.begin() + first + 1, offsets.end(), 1);
  offsets.back() = 2;
  Neighbours pair{upload(graph_offsets), upload(offsets), upload<Node>({nodes - 1, first})};
  pair.largest_graph = 8192;

  const Matrix<float> zeros = upload(std::vector<float>(nodes * width), width);
  std::vector<float> gradient(nodes * width);
  gradient[first * width] = 1;
  gradient[(nodes - 1) * width] = 4;
  const Maxima maxima = maxima_for({}, blank(nodes, width), device().winner_columns(width));
  const Scratch memory =
      scratch(device().gather_max_scratch_bytes({9, nodes, 2}, width, Precision::float32));
  const MixedGradients found{blank(nodes, width), blank(nodes, width)};
  device().gather_max(pair, {zeros, zeros}, maxima, memory);
  device().scatter_max(pair, {}, maxima, upload(gradient, width), found, memory);

  std::vector<float> expected(nodes * width);
  expected[first * width] = 4 - 1;
  expected[(nodes - 1) * width] = 1 - 4;
  EXPECT_TRUE(fetch(found.relative) == expected);
}

}  // namespace
}  // namespace edgestep::test
