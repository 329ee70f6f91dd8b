// What a table looks like, whatever its format. Its reader chooses columns from this, and the
// format then gives their rows.
#pragma once

#include <string>
#include <vector>

#include "base/types.h"

namespace edgestep {

inline constexpr Index sample_rows = 100;

struct OutlinedColumn {
  std::string name;                 ///< empty if the column has none
  std::vector<std::string> sample;  ///< the first values as text, without the empty ones
  bool is_typed_as_time = false;
};

struct TableOutline {
  std::string place;  ///< starts a message about the table
  std::vector<OutlinedColumn> columns;
  bool has_names = true;
  /// Whether the columns' order means anything. An HDF5 group lists its members alphabetically.
  bool has_order = true;

  /// A table without values.
  static TableOutline of_names(std::string place, const std::vector<std::string>& names);

  /// Lists the columns for messages, as in "the columns are 0 'a' (such as '7'), 1 ...".
  std::string listing() const;
  /// The column's name, if a shell and YAML would both leave it alone, and otherwise its number.
  std::string key_for(std::size_t position) const;
};

struct ChosenColumn {
  std::string role;  ///< the column's role in messages, such as "source"
  std::size_t position = 0;
  bool may_be_empty = false;
  /// Whether it is one of the many that a key `columns` chooses. Such a column may hold line
  /// breaks, and descriptions do not list it.
  bool is_one_of_many = false;
};

/// Describes a choice, as in ", source in column 'a', target in column 'b'; 1 column ignored: 'c'".
std::string describe_choice(const TableOutline& table, const std::vector<ChosenColumn>& chosen);

}  // namespace edgestep
