#include <cmath>

#include "support/device.h"
#include "support/graph_sets.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

using GatherMaxTest = DeviceTest;

TEST_F(GatherMaxTest, TiesGoToTheFirstNeighbourForwardAndBackward) {
  const PlainBatch batch = random_graphs({5, 0, 70, 1}, 1, 0);
  const auto lists = stored_neighbours(batch);
  const Index nodes = batch.nodes();
  const BatchShape shape{batch.size(), nodes, std::ssize(batch.sources)};
  const Neighbours neighbours{upload(batch.graph_offsets), upload(batch.edge_offsets),
                              upload(batch.sources)};
  const View<std::byte> reversed =
      uninitialised<std::byte>(std::max<Index>(1, device().reversed_bytes(shape)));
  device().reverse(neighbours, reversed, scratch(device().reverse_scratch_bytes(shape)));

  for (const Index width : {16, 112}) {
    std::vector<float> relative = random_floats(nodes * width, -2, 2, 1);
    for (float& value : relative) value = std::round(value);
    const std::vector<float> own = random_floats(nodes * width, -3, 1, 2);
    const std::vector<float> bias = random_floats(width, -1, 1, 3);
    const std::vector<float> gradient = random_floats(nodes * width, -1, 1, 4);
    const auto empty = [&] { return as_matrix(uninitialised<float>(nodes * width), nodes, width); };
    const Maxima maxima{{Activation::Kind::leaky_relu, 0.25F},
                        empty(),
                        as_matrix(uninitialised<Winner>(nodes * width), nodes, width)};
    const MessageGradients found{empty(), empty()};
    device().gather_max(neighbours,
                        {upload(own, width), upload(relative, width), upload(bias, width)}, maxima);
    device().scatter_max(neighbours, reversed, maxima, upload(gradient, width), found);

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
    EXPECT_TRUE(close(fetch(maxima.out), out));
    EXPECT_TRUE(close(fetch(found.own), own_gradient));
    EXPECT_TRUE(close(fetch(found.relative), relative_gradient));
  }
}

}  // namespace
}  // namespace edgestep::test
