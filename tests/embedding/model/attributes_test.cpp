#include <numeric>

#include "embedding/attributes/attribute_join.h"
#include "embedding/attributes/map_fitting.h"
#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

/// Five columns for each side. Every seventh node has no attributes.
Attributes some_attributes(const Graph& graph) {
  constexpr Index columns = 5;
  Attributes attributes{.listed_nodes = graph.nodes};
  for (AttributeCoding& coding : attributes.codings) coding.encoding.columns.resize(columns);
  attributes.rows.columns = attribute_columns(attributes.codings);
  const std::vector<float> values = random_floats(graph.nodes * columns, -1, 1, 3);
  for (Index node = 0; node < graph.nodes; attributes.rows.end_row(), ++node) {
    if (node % 7 == 0) continue;
    const Index side = graph.sides.empty() ? node % 2 : graph.sides[node];
    attributes.rows.add(side, 1);
    for (Index i = 0; i < columns; ++i) {
      if (const float value = values[node * columns + i]; value > -0.3F)
        attributes.rows.add(side_columns + side * columns + i, value);
    }
  }
  return attributes;
}

/// tests/python/test_attributes.py holds the CPU to the formulas.
TEST(AttributesTest, EveryDeviceJoinsAndMapsAsTheCpuDoes) {
  constexpr Index nodes = 40;
  constexpr Index dimension = 12;
  const Graph graph = awkward_graph(nodes, GraphKind{true, true});
  const Attributes attributes = some_attributes(graph);
  const Embeddings structure{dimension, random_floats(nodes * dimension, -1, 1, 2)};

  // The lengths of the rows do not depend on how the axes are turned.
  const auto joined_lengths = [&](Backend& backend) {
    Embeddings joined = structure;
    AttributeJoin(backend, graph, attributes, dimension).run(joined, 1);
    const Matrix<const float> rows = joined.matrix();
    std::vector<float> squares(nodes);
    for (Index i = 0; i < nodes; ++i)
      squares[i] = std::inner_product(rows.row(i), rows.row(i + 1), rows.row(i), 0.0F);
    return squares;
  };
  EXPECT_TRUE(close(joined_lengths(device()), joined_lengths(cpu()), 5e-3));

  const auto map = [&](Backend& backend) {
    return MapFitting(backend, attributes, dimension)
        .run(count_edges(graph), structure.matrix())
        .weights;
  };
  EXPECT_TRUE(close(map(device()), map(cpu()), 1e-3));
}

}  // namespace
}  // namespace edgestep::test
