#pragma once

#include "embedding/attributes/attributes.h"

namespace edgestep {

/// A linear map from a node's attributes to its row of a table.
struct TableMap {
  std::vector<float> weights;  ///< a row for each column of Attributes::rows
  /// For each side, the share of the table's variance that the map explained, from 0 to 1, on nodes
  /// that it had not been fitted to.
  std::array<double, 2> explained{};
};

/// All that places a node by its attributes.
struct AttributeMap {
  CodingsBySide codings;
  TableMap embeddings;
  TableMap factors;  ///< empty unless the embeddings have factors
};

/// Each node's edges, in either direction and without loops.
std::vector<Node> count_edges(const Graph& graph);

/// Says how far a row moves towards what the node's attributes give, from 0 to 1.
using AttributeShare = double (*)(double explained, Node edges);

/// For rows that hold the attributes already, or that the edges settle exactly.
double share_if_no_edges(double explained, Node edges);
/// For trained rows, which are the noisier the fewer edges they rest on.
double share_beside_training(double explained, Node edges);
/// For rows that are means of other nodes' rows.
double share_beside_means(double explained, Node edges);

/// Moves the rows of the nodes that have attributes. `edges` says how many edges each row rests on.
void place_by_attributes(const Attributes& attributes, const TableMap& map,
                         const std::vector<Node>& edges, AttributeShare share_of,
                         Matrix<float> table);

}  // namespace edgestep
