// A file of attributes, as it is written. encoding.h scales its values.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/attributes/attribute_source.h"
#include "embedding/attributes/layout.h"
#include "embedding/attributes/sparse_rows.h"
#include "formats/arrays/array_source.h"

namespace edgestep {

struct AttributeFile {
  AttributeLayout layout;
  std::vector<std::string> ids;  ///< by row; empty if the rows' numbers are the ids
  SparseRows values;             ///< a NaN is missing
  std::string description;
};

// Both readers bring a file into the `earlier` layout, unless that is null.

/// Whether the source is a matrix. Any other is a table.
bool holds_matrix(ArraySource& file, const AttributeSource& source);
AttributeFile read_attribute_matrix(ArraySource& file, const AttributeSource& source,
                                    const AttributeLayout* earlier);

/// The graph helps to find the header and the column of ids.
AttributeFile read_attribute_table(const Context& context, const AttributeSource& given,
                                   const NamedGraph& named, const AttributeLayout* earlier);

}  // namespace edgestep
