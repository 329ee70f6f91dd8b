// Attributes in a table, with a column of ids.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "edgestep/error.h"
#include "embedding/attributes/attribute_file.h"
#include "embedding/attributes/table_columns.h"
#include "embedding/attributes/table_fields.h"
#include "formats/tables/table_rows.h"

namespace edgestep {
namespace {

/// A later table has the earlier one's columns, whatever else it has and in whatever order.
AttributeSource with_columns_of(const AttributeLayout& earlier, AttributeSource source) {
  if (!source.columns.empty() || !source.categories.empty()) {
    throw InputError(
        "the training has chosen the columns and their kinds; remove data.attributes.columns and "
        "data.attributes.categories");
  }
  if (source.id_name().empty()) source.id = earlier.id;
  for (const AttributeField& field : earlier.fields) source.columns.push_back(field.name);
  return source;
}

/// As in "; numbers: 'year'; words: 'genres'".
std::string describe_fields(const std::vector<AttributeField>& fields) {
  using enum AttributeField::Kind;
  std::string text;
  const auto list = [&](std::string_view title, const auto& is_listed) {
    std::vector<std::string> names;
    for (const AttributeField& field : fields) {
      if (is_listed(field)) names.push_back(field.name);
    }
    if (!names.empty()) text += fmt::format("; {}: {}", title, quote_all(names));
  };
  for (const auto& kind : {std::pair{number, "numbers"},
                           {date, "dates"},
                           {category, "categories"},
                           {words, "words"}}) {
    list(kind.second,
         [&](const AttributeField& field) { return field.kind == kind.first && field.width > 0; });
  }
  list("left out, as no two rows share a value",
       [](const AttributeField& field) { return field.width == 0; });
  return text;
}

}  // namespace

AttributeFile read_attribute_table(const Context& context, const AttributeSource& given,
                                   const NamedGraph& named, const AttributeLayout* earlier) {
  const AttributeSource source = earlier != nullptr ? with_columns_of(*earlier, given) : given;
  const std::string place = source.table.file.string();
  const AttributeColumnChooser chooser(context, source, named);
  AttributeColumns columns;
  std::vector<TableCells> cells;
  AttributeFile read;
  const auto choose = [&](const TableOutline& table) {
    columns = chooser.choose(table);
    cells.resize(columns.others.size());
    std::vector<ChosenColumn> chosen{{"id", columns.id.position}};
    for (const AttributeColumn& column : columns.others)
      chosen.push_back({"attribute", column.position, true, true});
    return chosen;
  };
  const auto add_row = [&](View<const std::string_view> row) -> std::optional<std::string> {
    if (std::exchange(columns.starts_with_header, false)) return std::nullopt;
    read.ids.emplace_back(row[0]);
    for (Index i = 1; i < row.size; ++i) cells[i - 1].add(row[i]);
    return std::nullopt;
  };
  read.description = read_table_rows(context, source.table, source.dataset, "data.attributes",
                                     chooser.clues(), choose, add_row);
  if (read.ids.empty()) throw InputError(fmt::format("{} has no rows of attributes", place));

  std::vector<AttributeField>& fields = read.layout.fields;
  read.layout.id = columns.id.name;
  std::vector<std::vector<FieldValue>> values;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const AttributeColumn& column = columns.others[i];
    fields.push_back(earlier != nullptr
                         ? earlier->fields[i]
                         : describe_field(column.name, cells[i], column.holds_codes));
    values.push_back(
        read_field(fields[i], std::exchange(cells[i], {}), source.table.decimal, read.ids, place));
  }
  read.values =
      SparseRows::of_entries(std::ssize(read.ids), read.layout.width(), [&](const auto& emit) {
        Node first = 0;
        for (std::size_t i = 0; i < values.size(); first += static_cast<Node>(fields[i++].width)) {
          for (const FieldValue& one : values[i]) emit(one.row, first + one.column, one.value);
        }
      });
  read.description += describe_fields(fields);
  std::erase_if(fields, [](const AttributeField& field) { return field.width == 0; });
  return read;
}

}  // namespace edgestep
