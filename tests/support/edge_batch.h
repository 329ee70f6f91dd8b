#pragma once

#include "support/device.h"
#include "support/graph_sets.h"
#include "support/graphs.h"

namespace edgestep::test {

/// A few graphs on the device, with repeated edges, self loops and nodes without neighbours.
class EdgeBatchTest : public DeviceTest {
 protected:
  EdgeBatchTest() {
    device().reverse(neighbours, reversed, scratch(device().reverse_scratch_bytes(shape)));
  }

  /// A row for each node, inside a matrix that is twice as wide, as a layer's are.
  Matrix<float> node_rows(const std::vector<float>& values, Index width) {
    const Matrix<float> rows = blank(shape.nodes, 2 * width).with_columns(width, width);
    device().copy(upload(values, width), rows);
    return rows;
  }

  const PlainBatch batch = random_graphs({5, 0, 70, 1}, 1, 0);
  const BatchShape shape{batch.size(), batch.nodes(), std::ssize(batch.sources)};
  const Neighbours neighbours{upload(batch.graph_offsets), upload(batch.edge_offsets),
                              upload(batch.sources)};
  const View<std::byte> reversed =
      uninitialised<std::byte>(std::max<Index>(1, device().reversed_bytes(shape)));
};

}  // namespace edgestep::test
