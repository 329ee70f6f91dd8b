// The files that refer to a graph's nodes. Each reader tells the user what it found.
#pragma once

#include "data/edges/graph_input.h"
#include "data/graph/node_labels.h"

namespace edgestep {

/// Finds ids in a graph. Where it has no node of that spelling, an id may stand for one that a
/// program has spelt anew.
class NodeFinder {
 public:
  NodeFinder(const Context& context, const NodeIds& ids) : context_(context), ids_(ids) {}

  Node operator()(std::string_view id, std::uint8_t side);
  /// Returns a test of whether either side of the graph has an id.
  std::function<bool(std::string_view)> is_known() const;

 private:
  const Context& context_;
  const NodeIds& ids_;
  bool has_said_so_ = false;
};

/// Shows an unknown id beside a known one, since ids that match no node are most often the right
/// ones, spelt in another way.
std::string compare_spelling(const std::string& unknown, const NodeIds& ids);

struct PairUse {
  /// Takes each pair's ids as the file spells them.
  std::function<void(std::string_view, std::string_view)> see_ids;
  bool may_be_empty = false;
  /// Whether each row, in a bipartite graph, gives both a pair of sources and a pair of targets.
  bool within_sides = false;
};

/// Reads pairs of nodes. A file like the graph's own edge list is read as that list was. An id that
/// the graph lacks becomes no_node, and is counted in a warning.
std::vector<Edge> read_pairs(const Context& context, EdgeSource source, const std::string& key,
                             const NamedGraph& named, const PairUse& use = {});

struct LabelSource {
  TableSource table;
  std::string node;   ///< the column of the nodes
  std::string label;  ///< the column of their labels
  /// The side of a bipartite graph that the ids are on; by default, whichever has each.
  std::optional<std::uint8_t> side;
  std::string dataset;    ///< the table, in a file that has several
  bool verbatim = false;  ///< whether labels such as NA and 7.0 are meant
};

/// The labels of the nodes that the graph has, by node; classes are numbered in that order.
NodeLabels read_labels(const Context& context, const LabelSource& source, const NamedGraph& named);

/// Marks the nodes, of either side, that a file names: one on each line, or in a table's column.
std::vector<bool> read_node_list(const Context& context, TableSource source, const std::string& key,
                                 const NodeIds& ids);

}  // namespace edgestep
