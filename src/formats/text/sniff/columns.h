// Which of a table's columns to read.
#pragma once

#include "formats/text/table_source.h"

namespace edgestep {

/// "From Node_ID" and "fromnodeid" are one name.
bool is_usual_name(const Column& column, std::string_view name);

/// As "rating" does.
bool tells_how_much(std::string_view name);
/// False for a name that suggests row numbers, times or weights.
bool may_hold_ids(std::string_view name);
/// "movie" for "movieId", and nothing if the name is not that of an id.
std::optional<std::string> thing_numbered_by(std::string_view name);
/// Whether the names of a pair's two `ends` are those of different things, as users and films are.
bool name_two_kinds(const std::vector<Column>& ends, std::string_view first,
                    std::string_view second);

bool is_given_by_name(const Column& column);

/// The position of the name that was given, or else of the most usual one.
std::optional<std::size_t> find_name(const Column& column, const std::vector<std::string>& names);

/// Each column's position among `width`, which may have `names`. A position of `width` or more
/// is that of a column that is missing.
std::vector<std::size_t> find_columns(const std::vector<Column>& columns,
                                      const std::vector<std::string>& names, std::size_t width);

/// Whether the first column that was found is called "id", and could be left out: it is the source
/// in "id,parent,depth", but not in "id,u,v".
bool may_be_row_ids(const std::vector<Column>& columns, const std::vector<std::string>& names,
                    const std::vector<std::size_t>& positions);

}  // namespace edgestep
