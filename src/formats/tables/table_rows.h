#pragma once

#include "base/view.h"
#include "formats/tables/table_outline.h"
#include "formats/text/table_source.h"
#include "runtime/context.h"

namespace edgestep {

using ColumnChooser = std::function<std::vector<ChosenColumn>(const TableOutline&)>;
/// Takes a row's cells, and returns the cause if the row is at fault.
using RowVisitor = std::function<std::optional<std::string>(View<const std::string_view>)>;

/// Visits the chosen columns of a table in any format, and returns its description. `key` is the
/// file's place in the configuration.
std::string read_table_rows(const Context& context, const TableSource& source,
                            const std::string& dataset, const std::string& key,
                            const HeaderClues& clues, const ColumnChooser& choose,
                            const RowVisitor& visit);

}  // namespace edgestep
