// Graphs, and the files that refer to their nodes. Each reader tells the user what it found.
#pragma once

#include "data/edges/edge_list.h"
#include "data/graph/graph.h"
#include "data/graph/node_ids.h"
#include "data/graph/node_labels.h"

namespace edgestep {

struct GraphSource {
  EdgeSource edges;
  bool directed = false;
  bool weighted = false;
  bool bipartite = false;
  Duplicates duplicates = Duplicates::merge;
};

struct NamedGraph {
  Graph graph;
  NodeIds ids;
  Removed removed;
  EdgeListFormat format;

  /// Its size and kind, and the counts of duplicates, self loops and isolated nodes.
  std::string summary() const;
};

/// The graph has at least one edge.
NamedGraph read_graph(const Context& context, const GraphSource& source);

/// At least one pair. An id that the graph lacks becomes no_node, and is counted in a warning.
/// `see_ids`, if given, sees each pair as the file has it.
std::vector<Edge> read_pairs(
    const Context& context, const EdgeSource& source, const std::string& key,
    const NamedGraph& named,
    const std::function<void(std::string_view, std::string_view)>& see_ids = {});

struct LabelSource {
  TableSource table;
  std::string node;   ///< a column
  std::string label;  ///< a column
  /// The side of a bipartite graph that the ids are on; by default, whichever has each.
  std::optional<std::uint8_t> side;
};

/// The labels of the nodes that the graph has, by node; classes are numbered in that order.
NodeLabels read_labels(const Context& context, const LabelSource& source, const NamedGraph& named);

}  // namespace edgestep
