#include "formats/tables/table_outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace edgestep {

TableOutline TableOutline::of_names(std::string place, const std::vector<std::string>& names) {
  TableOutline table{std::move(place)};
  for (const std::string& name : names) table.columns.push_back({name});
  return table;
}

std::string TableOutline::listing() const {
  constexpr std::size_t most_listed = 12;
  std::string text = "the columns are";
  for (std::size_t i = 0; i < std::min(most_listed, columns.size()); ++i) {
    text += fmt::format("{} {}", i > 0 ? "," : "", i);
    if (!columns[i].name.empty()) text += ' ' + quote(columns[i].name);
    if (!columns[i].sample.empty())
      text += fmt::format(" (such as {})", quote(columns[i].sample[0]));
  }
  return columns.size() > most_listed ? text + ", and more" : text;
}

std::string TableOutline::key_for(std::size_t position) const {
  const std::string& name = columns[position].name;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool will_do = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_plain) &&
                       lower_case(name) != "null" &&
                       std::ranges::count(columns, name, &OutlinedColumn::name) == 1;
  return will_do ? name : std::to_string(position);
}

std::string describe_choice(const TableOutline& table, const std::vector<ChosenColumn>& chosen) {
  std::string text;
  for (const ChosenColumn& column : chosen) {
    if (!table.has_names || column.is_one_of_many || column.position >= table.columns.size())
      continue;
    text +=
        fmt::format(", {} in column {}", column.role, quote(table.columns[column.position].name));
  }
  std::vector<std::string> ignored;
  for (std::size_t position = 0; position < table.columns.size(); ++position) {
    if (std::ranges::count(chosen, position, &ChosenColumn::position) > 0) continue;
    const std::string& name = table.columns[position].name;
    ignored.push_back(name.empty() ? std::to_string(position) : name);
  }
  if (ignored.empty()) return text;
  return fmt::format("{}; {} ignored: {}", text, count_of(std::ssize(ignored), "column"),
                     quote_all(ignored));
}

}  // namespace edgestep
