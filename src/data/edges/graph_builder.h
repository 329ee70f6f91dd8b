#pragma once

#include <string>

#include "data/edges/graph_input.h"

namespace edgestep {

/// The most memory that reading a graph of so many edges takes, with the ids that it has so far.
Index peak_of_reading(const NamedGraph& named, const GraphSource& source, Index edges);

/// Fills in a graph's ids, and its edges as the file lists them.
class GraphBuilder {
 public:
  GraphBuilder(NamedGraph& named, const GraphSource& source, const MemoryCheck& check)
      : named_(named), source_(source), check_(check) {}

  void add_edges(const EdgeBlock& block);
  /// Single edges wait until they make a block.
  void add_edge(std::string_view source, std::string_view target, float weight);
  void add_node(std::string_view id, std::uint8_t side);

  /// Adds the edges that wait.
  void flush();

 private:
  void check_memory(Index edges) const;
  void note_first(const EdgeBlock& block);
  void reserve(const EdgeBlock& block);

  NamedGraph& named_;
  const GraphSource& source_;
  const MemoryCheck& check_;
  std::string waiting_text_;
  std::vector<std::size_t> waiting_lengths_;
  std::vector<float> waiting_weights_;
};

}  // namespace edgestep
