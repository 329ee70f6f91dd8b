#pragma once

#include <functional>

#include "data/graph_sets/stored/stored_graphs.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

/// The edges of all of a set's graphs, written in order as they are found.
class NeighboursFile {
 public:
  /// `degree(nodes)` is the number of neighbours of each node, in a graph of so many.
  NeighboursFile(const std::filesystem::path& file, const StoredGraphs& set,
                 const std::function<Index(Index)>& degree);

  Index edges() const { return offsets_.back(); }
  /// `sources` lists each node's neighbours, by their numbers in the batch.
  void add(const GraphBatch& batch, const std::vector<Node>& sources);
  void close() { writer_.close(); }

 private:
  const StoredGraphs& set_;
  Hdf5Writer writer_;
  std::vector<Index> offsets_{0};
  Hdf5Writer::Appender* edge_index_ = nullptr;
  std::vector<Index> ends_;
};

}  // namespace edgestep
