#pragma once

#include "base/view.h"
#include "data/graph/graph.h"

namespace edgestep {

/// Fills the rows of the nodes that are not yet placed, and marks them. The nodes that are nearest
/// to the placed ones go first, and each adds a weighted mean of placed rows to its own. A node
/// with no path to a placed one stays as it is.
void place_by_edges(const Graph& graph, Matrix<float> table, std::vector<bool>& is_placed);

}  // namespace edgestep
