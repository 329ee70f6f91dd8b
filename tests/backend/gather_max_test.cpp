#include <cmath>

#include "support/edge_batch.h"

namespace edgestep::test {
namespace {

using GatherMaxTest = EdgeBatchTest;

TEST_F(GatherMaxTest, TiesGoToTheFirstNeighbourForwardAndBackward) {
  const auto lists = stored_neighbours(batch);
  const Index nodes = shape.nodes;
  for (const Index width : {16, 112}) {
    std::vector<float> relative = random_floats(nodes * width, -2, 2, 1);
    for (float& value : relative) value = std::round(value);
    const std::vector<float> own = random_floats(nodes * width, -3, 1, 2);
    const std::vector<float> bias = random_floats(width, -1, 1, 3);
    const std::vector<float> gradient = random_floats(nodes * width, -1, 1, 4);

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
    const auto maxima_with = [&](Index columns) {
      return Maxima{{Activation::Kind::leaky_relu, 0.25F},
                    blank(nodes, width),
                    as_matrix(uninitialised<Winner>(nodes * columns), nodes, columns)};
    };
    const auto check = [&](const Maxima& maxima, const MessageGradients& found) {
      EXPECT_TRUE(close(fetch(maxima.out), out));
      EXPECT_TRUE(close(fetch(found.own), own_gradient));
      EXPECT_TRUE(close(fetch(found.relative), relative_gradient));
    };
    Backend& backend = device();
    Maxima maxima = maxima_with(backend.winner_columns(width));
    MessageGradients found{blank(nodes, width), blank(nodes, width)};
    Scratch memory = scratch(backend.gather_max_scratch_bytes(shape, width));
    backend.gather_max(neighbours, messages, maxima, memory);
    backend.scatter_max(neighbours, reversed, maxima, upload(gradient, width), found, memory);
    check(maxima, found);

    SCOPED_TRACE("the composed default");
    maxima = maxima_with(backend.FusedOperations::winner_columns(width));
    found = {node_rows(own, width), node_rows(own, width)};
    memory = scratch(backend.FusedOperations::gather_max_scratch_bytes(shape, width));
    backend.FusedOperations::gather_max(neighbours, messages, maxima, memory);
    backend.FusedOperations::scatter_max(neighbours, reversed, maxima, upload(gradient, width),
                                         found, memory);
    check(maxima, found);
  }
}

}  // namespace
}  // namespace edgestep::test
