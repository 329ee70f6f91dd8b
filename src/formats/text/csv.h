// Users' text in the tables that edgestep writes.
#pragma once

#include <string>
#include <string_view>

namespace edgestep {

/// Makes a CSV field, which is quoted if need be. Unless `exact`, text that a spreadsheet would run
/// as a formula gets an apostrophe before it.
std::string csv_field(std::string_view text, bool exact = false);
/// The text that csv_field() has put an apostrophe before; empty if this is no such field.
std::string_view without_guard(std::string_view field);

/// Makes a TSV field that keeps the text exactly. It is quoted as in CSV if it holds a tab or a
/// line break, or starts with a quote.
std::string tsv_field(std::string_view text);
/// Whether tsv_field() leaves the text as it is.
bool is_plain_in_tsv(std::string_view text);

}  // namespace edgestep
