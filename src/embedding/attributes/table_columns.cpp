#include "embedding/attributes/table_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/edges/column_signs.h"
#include "data/edges/node_references.h"
#include "edgestep/error.h"
#include "formats/text/number_reader.h"

namespace edgestep {
namespace {

bool is_column_name(const std::string& key) {
  return !key.empty() && !parse_number<std::size_t>(key);
}

/// A name wins over a position, since pandas names columns by numbers.
std::size_t find_column(const TableOutline& table, const std::string& wanted) {
  const auto named = std::ranges::find_if(
      table.columns, [&](const OutlinedColumn& column) { return column.name == wanted; });
  if (named != table.columns.end()) return named - table.columns.begin();
  const std::optional<std::size_t> number = parse_number<std::size_t>(wanted);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (number == i || lower_case(table.columns[i].name) == lower_case(wanted)) return i;
  }
  throw InputError(fmt::format("{}: data.attributes needs the column {}, but {}", table.place,
                               quote(wanted), table.listing()));
}

/// pandas and R write their rows' numbers first, under no name or one of their own.
bool numbers_the_rows(const TableOutline& table, std::size_t position) {
  return position == 0 && table.has_names && ColumnSigns(table.columns[0]).is_row_number;
}

}  // namespace

AttributeColumnChooser::AttributeColumnChooser(const Context& context,
                                               const AttributeSource& source,
                                               const NamedGraph& named)
    : source_(source), is_node_(NodeFinder(context, named.ids).is_known()) {
  const EdgeColumns& ends = named.format.reading.columns;
  if (source.side != 1 && is_column_name(ends.source))
    end_names_.push_back(lower_case(ends.source));
  if (source.side != 0 && is_column_name(ends.target))
    end_names_.push_back(lower_case(ends.target));
}

bool AttributeColumnChooser::is_id_name(std::string_view name) const {
  return std::ranges::count(end_names_, lower_case(name)) > 0 || spells(name, {"id", "node"});
}

HeaderClues AttributeColumnChooser::clues() const {
  std::vector<std::string> given = source_.columns;
  given.insert(given.end(), source_.categories.begin(), source_.categories.end());
  given.push_back(source_.id_name());
  std::erase_if(given, std::not_fn(is_column_name));
  std::ranges::transform(given, given.begin(), lower_case);
  const auto is_expected = [this, given](const std::string& name) {
    return is_id_name(name) || std::ranges::count(given, lower_case(name)) > 0;
  };
  return {
      [=](const std::vector<std::string>& row) { return std::ranges::any_of(row, is_expected); },
      !given.empty(), is_node_};
}

/// Numbers for names, or words above words, make a header look like a row. Its first field then
/// tells, because that is no node.
bool AttributeColumnChooser::recover_header(TableOutline& table) const {
  if (table.has_names || source_.table.header || !source_.id_name().empty()) return false;
  const std::vector<std::string>& first = table.columns.front().sample;
  if (first.size() < 2 || is_node_(first[0]) || is_number(first[0])) return false;
  if (!is_id_name(first[0]) && !is_number(first[1])) {
    throw InputError(
        fmt::format("{}: the first row starts with {}, which is no node of the graph, so it may be "
                    "a header; set data.attributes.header to true or false",
                    table.place, quote(first[0])));
  }
  table.has_names = true;
  for (OutlinedColumn& column : table.columns) {
    if (column.sample.empty()) continue;
    column.name = column.sample.front();
    column.sample.erase(column.sample.begin());
  }
  return true;
}

std::size_t AttributeColumnChooser::choose_id(const TableOutline& table) const {
  if (!source_.id_name().empty()) return find_column(table, source_.id_name());
  const auto passing = [&](const auto& test) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (test(i)) found.push_back(i);
    }
    return found;
  };
  const auto is_distinct = [&](std::size_t i) {
    const ColumnSigns signs(table.columns[i]);
    return signs.values.size() == signs.rows;
  };
  std::vector<std::size_t> found = passing([&](std::size_t i) {
    return is_id_name(table.columns[i].name) &&
           std::ranges::any_of(table.columns[i].sample, is_node_);
  });
  if (found.empty()) {
    found = passing([&](std::size_t i) {
      const bool is_first = i == 0 || numbers_the_rows(table, i - 1);
      return (is_first || ColumnSigns(table.columns[i]).names_id) && is_distinct(i) &&
             std::ranges::any_of(table.columns[i].sample, is_node_);
    });
    // A first column that is called an id wins over other systems' ids further on.
    if (found.size() > 1 && numbers_the_rows(table, found[0]) &&
        ColumnSigns(table.columns[found[1]]).names_id)
      found.erase(found.begin());
    if (!found.empty() && ColumnSigns(table.columns[found[0]]).names_id) found.resize(1);
  }
  if (found.empty())
    found = passing([&](std::size_t i) { return is_id_name(table.columns[i].name); });
  if (found.empty() && is_distinct(0)) return 0;
  if (found.size() == 1) return found.front();
  throw InputError(
      fmt::format("{}: cannot tell which column holds the nodes' ids; {}. Set data.attributes.id, "
                  "as in: --set data.attributes.id={}",
                  table.place, table.listing(), table.key_for(found.empty() ? 0 : found.back())));
}

AttributeColumns AttributeColumnChooser::choose(TableOutline table) const {
  const auto column_at = [&](std::size_t position) -> AttributeColumn {
    const std::string& name = table.columns[position].name;
    return {position, name.empty() ? std::to_string(position) : name, ColumnSigns({name}).names_id};
  };
  AttributeColumns chosen{.starts_with_header = recover_header(table)};
  chosen.id = column_at(choose_id(table));
  for (const std::string& name : source_.columns)
    chosen.others.push_back(column_at(find_column(table, name)));
  for (std::size_t i = 0; source_.columns.empty() && i < table.columns.size(); ++i) {
    if (i != chosen.id.position && !numbers_the_rows(table, i))
      chosen.others.push_back(column_at(i));
  }
  for (const std::string& name : source_.categories) {
    const auto column =
        std::ranges::find(chosen.others, find_column(table, name), &AttributeColumn::position);
    if (column == chosen.others.end()) {
      throw InputError(
          fmt::format("data.attributes.categories has {}; list that in data.attributes.columns too",
                      quote(name)));
    }
    column->holds_codes = true;
  }
  if (chosen.others.empty()) {
    throw InputError(
        fmt::format("{} has no column beside the ids; if its fields are cut wrongly, set "
                    "data.attributes.delimiter",
                    table.place));
  }
  return chosen;
}

}  // namespace edgestep
