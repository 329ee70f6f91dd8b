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
  for (const Index width : {16, 112}) {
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
      backend.gather_max(neighbours, messages, maxima, memory);
      // A GPU lays its sums out by the size that a graph may have.
      for (const Index largest_graph : {70, 3000, 9000, 1'000'000}) {
        if (width > 16 && largest_graph % 3000 == 0) continue;
        Neighbours bounded = neighbours;
        bounded.largest_graph = largest_graph;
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
  device().gather_max(star, {zeros, zeros}, maxima, memory);

  for (const Index largest_graph : {nodes, Index{1'000'000}}) {
    star.largest_graph = largest_graph;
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

}  // namespace
}  // namespace edgestep::test
