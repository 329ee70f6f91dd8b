#pragma once

#include <memory>

#include "base/view.h"
#include "data/graph_sets/stored/layout.h"

namespace edgestep {

/// Graphs that follow one another in a file, so that each array gives them in one read.
struct GraphRange {
  Index file = 0;  ///< its number among the set's
  const Layout& layout;
  Index first_graph = 0;  ///< within the file
  Index graphs = 0;
  Index nodes = 0;
  /// Of each node, counted from the range's first cell; empty if every cell holds a node.
  std::vector<Index> cells;

  Index first_row() const { return layout.first_row(first_graph); }
  Index rows() const { return layout.end_row(first_graph + graphs - 1) - first_row(); }

  /// Writes some columns of an array for each node. They are in increasing order.
  template <class T>
  void read(const Array& array, View<const Index> columns, T* out) const {
    if (nodes == 0) return;
    const Index width = array.width(layout.dimensions());
    if (cells.empty() && columns.size == width) return array.read_into(first_row(), rows(), out);

    const auto all = std::make_unique_for_overwrite<T[]>(rows() * array.width());
    array.read_into(first_row(), rows(), all.get());
    for (Index node = 0; node < nodes; ++node) {
      const T* row = &all[(cells.empty() ? node : cells[node]) * width];
      for (const Index column : columns) *out++ = row[column];
    }
  }
};

}  // namespace edgestep
