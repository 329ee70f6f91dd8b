// Users' text in the tables that edgestep writes.
#pragma once

#include <string>
#include <string_view>

namespace edgestep {

/// Quoted if need be. Text that a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_field(std::string_view text);

/// Exact: as it is, or quoted as in CSV if it holds a tab or a line break, or starts with a quote.
std::string tsv_field(std::string_view text);

}  // namespace edgestep
