// What is known about the nodes, matched with a graph's. docs/reference/embeddings.md has the
// rules.
#pragma once

#include <array>
#include <memory>

#include "data/edges/graph_input.h"
#include "embedding/attributes/attribute_source.h"
#include "embedding/attributes/encoding.h"

namespace edgestep {

/// How one file of attributes becomes numbers. It has no fields if there is no such file.
struct AttributeCoding {
  AttributeLayout layout;
  AttributeEncoding encoding;

  bool exists() const { return !layout.fields.empty(); }
};

/// A graph that is not bipartite has only the first.
using CodingsBySide = std::array<AttributeCoding, 2>;

/// A row of attributes starts with a column for each side, and has 1 in that of its own. The first
/// side's encoded columns follow, and then the second's.
inline constexpr Index side_columns = 2;

inline Index attribute_columns(const CodingsBySide& codings) {
  return side_columns + codings[0].encoding.width() + codings[1].encoding.width();
}

struct Attributes {
  CodingsBySide codings;
  SparseRows rows;  ///< by node; a node without attributes has an empty row
  /// How many nodes the edges gave. The later ones are known only by their attributes.
  Index listed_nodes = 0;

  bool covers(Index node) const { return !rows.is_empty(node); }
  /// The side of a node that has attributes.
  Index side_of(Index node) const { return rows.indices[rows.offsets[node]]; }
  Index nodes_without() const;
  Index fingerprint() const;
};

/// Reads data.attributes, and gives the graph a node for each row whose id it lacks. Returns null
/// if there are no sources.
std::shared_ptr<const Attributes> read_attributes(const Context& context,
                                                  const std::vector<AttributeSource>& sources,
                                                  NamedGraph& named);

/// Does the same with the codings of a training, for the nodes after the first `old_nodes`.
Attributes read_new_attributes(const Context& context, const std::vector<AttributeSource>& sources,
                               const CodingsBySide& codings, Index old_nodes, NamedGraph& named);

}  // namespace edgestep
