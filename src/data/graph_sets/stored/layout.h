#pragma once

#include "data/graph_sets/stored/source.h"
#include "formats/arrays/array_source.h"
#include "runtime/context.h"

namespace edgestep {

/// Where the graphs of one file have their nodes. The arrays of nodes are [rows, ...] if ragged,
/// and [graphs, padded_size, ...] if padded; a cell is an index into those first dimensions
/// together.
struct Layout {
  bool padded = false;
  Index rows = 0;
  Index padded_size = 1;
  std::vector<Index> first_nodes;  ///< by graph, counting the file's real nodes
  std::vector<Node> sizes;
  std::optional<bool> closing_offset;  ///< whether the offsets, if there are any, had one
  bool from_pieces = false;            ///< whether the file stores each graph apart

  Index graphs() const { return std::ssize(sizes); }
  Index dimensions() const { return padded ? 2 : 1; }
  Index first_row(Index graph) const { return padded ? graph : first_nodes[graph]; }
  Index end_row(Index graph) const { return first_row(graph) + (padded ? 1 : sizes[graph]); }

  /// Fails unless the array has an entry for each cell.
  void check(const Array& array) const;
};

struct LayoutHints {
  const Array* labels = nullptr;       ///< if the file has a dataset of them
  std::optional<bool> closing_offset;  ///< for where nothing else tells
};

Layout read_layout(const Context& context, ArraySource& file, const GraphSetSource& source,
                   const LayoutHints& hints);

/// Fails unless `offsets`, closed if need be, rise from 0 to `total`. Returns them closed.
std::vector<Index> check_offsets(const Array& array, std::vector<Index> offsets, bool closed,
                                 Index total, std::string_view unit);

}  // namespace edgestep
