// Which column of a table names the nodes, and which hold their attributes.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/attributes/attribute_source.h"

namespace edgestep {

struct AttributeColumn {
  std::size_t position = 0;
  std::string name;  ///< the position, if the table has no header
  bool holds_codes = false;
};

struct AttributeColumns {
  AttributeColumn id;
  std::vector<AttributeColumn> others;
  /// Whether the first row is a header that was not taken for one, such as "id,0,1,2".
  bool starts_with_header = false;
};

class AttributeColumnChooser {
 public:
  /// The source and the graph must outlive the chooser.
  AttributeColumnChooser(const Context& context, const AttributeSource& source,
                         const NamedGraph& named);

  HeaderClues clues() const;
  /// Throws InputError, with the key to set, unless a key, a name or the values single out the ids.
  AttributeColumns choose(TableOutline table) const;

 private:
  bool is_id_name(std::string_view name) const;
  bool recover_header(TableOutline& table) const;
  std::size_t choose_id(const TableOutline& table) const;

  const AttributeSource& source_;
  std::vector<std::string> end_names_;  ///< the edge list's columns of nodes, in lower case
  std::function<bool(std::string_view)> is_node_;
};

}  // namespace edgestep
