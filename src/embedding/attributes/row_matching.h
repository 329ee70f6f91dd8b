#pragma once

#include "data/edges/node_references.h"
#include "embedding/attributes/attribute_file.h"

namespace edgestep {

/// Matches the rows of a file of attributes with a graph's nodes, by their ids.
class RowMatcher {
 public:
  /// All the arguments must outlive the matcher.
  RowMatcher(const Context& context, const AttributeSource& source, const AttributeFile& file,
             NamedGraph& named);

  /// The side that a key, the name of the ids' column or the ids themselves single out.
  std::uint8_t find_side() const;
  /// Throws InputError if the ids seem to be of other nodes, or to be counted from another number.
  void require_overlap(std::uint8_t side) const;
  /// Returns each row's node, and adds those that the graph lacks. Call it last.
  std::vector<Node> match(std::uint8_t side);

 private:
  std::string id_of(Index row) const {
    return file_.ids.empty() ? std::to_string(row) : file_.ids[row];
  }
  Index matches_on(std::uint8_t side) const;

  const AttributeSource& source_;
  const AttributeFile& file_;
  NamedGraph& named_;
  std::string place_;
  std::array<std::vector<Node>, 2> nodes_;  ///< by side and by row; no_node for an unknown id
};

}  // namespace edgestep
