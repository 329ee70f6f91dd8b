#pragma once

#include <cstdint>

#include "formats/text/table_source.h"

namespace edgestep {

/// One file of data.attributes: a matrix, or a table with a column of ids.
struct AttributeSource {
  TableSource table;
  std::string dataset;  ///< the matrix or the table, in a file that has several
  std::string ids;      ///< the array that names a matrix's rows
  std::string id;       ///< the column that names a table's rows
  std::vector<std::string> columns;
  std::vector<std::string> categories;  ///< the columns whose numbers are only codes
  std::optional<std::uint8_t> side;

  /// Either key serves for either form, since Parquet can hold a matrix in a table.
  const std::string& id_name() const { return id.empty() ? ids : id; }
};

}  // namespace edgestep
