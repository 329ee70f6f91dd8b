#include "formats/text/sniff/columns.h"

#include <algorithm>
#include <regex>

#include "base/text.h"

namespace edgestep {
namespace {

/// Neo4j writes ":START_ID(Person)".
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name.starts_with(':') ? name.substr(1, name.find('(') - 1) : name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  return plain;
}

bool is_spelling_of(std::string_view usual, std::string_view name) {
  const std::string plain = plain_name(name);
  if (!plain.starts_with(usual)) return false;
  const std::string_view ending = std::string_view(plain).substr(usual.size());
  return ending.empty() || ending == "id" || ending == "node" || ending == "nodeid";
}

bool is_one_of(std::string_view name, const std::vector<std::string_view>& usual_names) {
  return std::any_of(usual_names.begin(), usual_names.end(),
                     [&](std::string_view usual) { return is_spelling_of(usual, name); });
}

bool numbers_rows(std::string_view name) {
  return name.empty() || name.starts_with("Unnamed: ") ||
         is_one_of(name, {"index", "edge", "row", "no", "#"});
}

bool tells_when(std::string_view name) {
  return is_one_of(name, {"time", "timestamp", "date", "datetime", "year"});
}

}  // namespace

bool tells_how_much(std::string_view name) {
  return is_one_of(name, {"weight", "weights", "edgeweight", "rating", "score", "count"});
}

bool may_hold_ids(std::string_view name) {
  return !numbers_rows(name) && !tells_when(name) && !tells_how_much(name);
}

std::optional<std::string> thing_numbered_by(std::string_view name) {
  // "grid" and "valid" are no ids, so the ending must start a word.
  static const std::regex id(R"(^()[iI][dD]$|^(.*?)(?:[ _.-]+[iI][dD]|I[dD])$)");
  std::match_results<std::string_view::const_iterator> match;
  if (name.size() > 200 || !std::regex_match(name.begin(), name.end(), match, id))
    return std::nullopt;
  return plain_name(match.str(2));
}

bool name_two_kinds(const std::vector<Column>& ends, std::string_view first,
                    std::string_view second) {
  const auto thing = [&](std::string_view name) -> std::string {
    if (is_one_of(name, {"user", "item"})) return plain_name(name).substr(0, 4);
    return is_usual_name(ends[0], name) || is_usual_name(ends[1], name)
               ? ""
               : thing_numbered_by(name).value_or("");
  };
  const std::string one = thing(first);
  const std::string other = thing(second);
  // Two roles of one kind are often named alike, as are "citing_paper" and "cited_paper".
  constexpr std::size_t alike = 4;
  for (std::size_t i = 0; i + alike <= one.size(); ++i) {
    if (other.find(one.substr(i, alike)) != std::string::npos) return false;
  }
  return one.size() > 2 && other.size() > 2;
}

bool is_usual_name(const Column& column, std::string_view name) {
  return is_one_of(name, column.usual_names);
}

bool is_given_by_name(const Column& column) {
  return !column.given.empty() && !parse_number<std::size_t>(column.given);
}

std::optional<std::size_t> find_name(const Column& column, const std::vector<std::string>& names) {
  const auto find = [&](const auto& matches) -> std::optional<std::size_t> {
    const auto found = std::find_if(names.begin(), names.end(), matches);
    if (found == names.end()) return std::nullopt;
    return found - names.begin();
  };
  if (is_given_by_name(column))
    return find([&](const auto& name) { return lower_case(name) == lower_case(column.given); });
  for (const std::string_view usual : column.usual_names) {
    if (const auto found = find([&](const auto& name) { return is_spelling_of(usual, name); }))
      return found;
  }
  return std::nullopt;
}

std::vector<std::size_t> find_columns(const std::vector<Column>& columns,
                                      const std::vector<std::string>& names, std::size_t width) {
  constexpr std::size_t unknown = SIZE_MAX;
  std::vector<std::size_t> positions(columns.size(), unknown);
  const auto taken = [&](std::size_t position) {
    return std::count(positions.begin(), positions.end(), position) > 0;
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].given.empty()) continue;
    const auto position = parse_number<std::size_t>(columns[i].given)
                              .value_or(find_name(columns[i], names).value_or(width));
    positions[i] = position >= width || taken(position) ? width : position;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto named = find_name(columns[i], names);
    if (positions[i] == unknown && named && !taken(*named)) positions[i] = *named;
  }

  // The others are the first that are left. Columns to spare are those whose names rule them out.
  std::size_t to_spare = names.empty() ? 0 : width - std::min(width, columns.size());
  std::size_t next = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (positions[i] != unknown) continue;
    for (;; ++next) {
      if (taken(next)) continue;
      if (to_spare == 0 || next >= width) break;
      if (i < 2 ? may_hold_ids(names[next]) : !tells_when(names[next])) break;
      --to_spare;
    }
    positions[i] = next;
  }
  return positions;
}

bool may_be_row_ids(const std::vector<Column>& columns, const std::vector<std::string>& names,
                    const std::vector<std::size_t>& positions) {
  if (!columns[0].given.empty() || positions[0] >= names.size() ||
      lower_case(names[positions[0]]) != "id" || is_usual_name(columns[0], "id")) {
    return false;
  }
  return std::count_if(names.begin(), names.end(), may_hold_ids) > 2;
}

}  // namespace edgestep
