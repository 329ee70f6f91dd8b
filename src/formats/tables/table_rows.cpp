#include "formats/tables/table_rows.h"

#include <fmt/format.h>

#include "edgestep/error.h"
#include "formats/tables/column_table.h"
#include "formats/text/table_reader.h"

namespace edgestep {
namespace {

std::unique_ptr<ArraySource> open_tables(const Context& context,
                                         const std::filesystem::path& file) {
  std::unique_ptr<ArraySource> arrays = open_array_source(file, context);
  if (arrays->holds_tables()) return arrays;
  throw InputError(fmt::format("{} holds arrays, but a table is needed; save it as CSV or Parquet",
                               file.string()));
}

}  // namespace

std::string read_table_rows(const Context& context, const TableSource& source,
                            const std::string& dataset, const std::string& key,
                            const HeaderClues& clues, const ColumnChooser& choose,
                            const RowVisitor& visit) {
  if (holds_arrays(source.file)) {
    const std::unique_ptr<ArraySource> file = open_tables(context, source.file);
    ColumnTable table(*file, dataset, key);
    table.select(choose(table.outline()));
    table.for_each_row([&](Index row, View<const std::string_view> cells) {
      if (const auto fault = visit(cells)) table[0].fail(fmt::format("row {}: {}", row, *fault));
    });
    return table.description();
  }
  if (!dataset.empty())
    throw InputError(
        fmt::format("{}.dataset is set, but {} is text; remove it", key, source.file.string()));
  TableReader table(TextStream(source.file, key, source.encoding), source, clues);
  if (table.outline().columns.empty()) return "an empty table";
  const std::vector<ChosenColumn> chosen = choose(table.outline());
  table.select(chosen);
  std::vector<std::string_view> cells(chosen.size());
  while (table.next()) {
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = table[i];
    if (const auto fault = visit(view_of(cells))) table.fail(*fault);
  }
  return table.description();
}

}  // namespace edgestep
