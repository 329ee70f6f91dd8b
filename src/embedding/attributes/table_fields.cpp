#include "embedding/attributes/table_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "base/unicode.h"
#include "data/edges/odd_spelling.h"
#include "edgestep/error.h"
#include "formats/arrays/array.h"
#include "formats/text/number_reader.h"
#include "formats/text/time_reader.h"

namespace edgestep {
namespace {

using FieldKind = AttributeField::Kind;

/// Spreadsheets write prices and shares with their signs.
std::string_view without_unit(std::string_view cell) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "%", " ", "\u00A0"}) {
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
    if (cell.ends_with(sign)) cell.remove_suffix(sign.size());
  }
  return cell;
}

FieldKind kind_of_cells(const TableCells& cells) {
  constexpr Index most_judged = 10'000;
  Index filled = 0;
  Index numbers = 0;
  Index dates = 0;
  bool has_lists = false;
  std::unordered_set<std::string_view> distinct;
  cells.for_each([&](Node /*row*/, std::string_view cell) {
    if (filled == most_judged || looks_missing(cell)) return;
    ++filled;
    if (parse_number<double>(cell) || is_number(without_unit(cell))) {
      ++numbers;
      return;
    }
    if (!TimeReader().add(cell)) ++dates;
    has_lists |= cell.find_first_of("|;,[") != std::string_view::npos;
    distinct.insert(cell);
  });
  // The few odd cells of such a column get a message when it is read.
  if (5 * numbers >= 4 * filled) return FieldKind::number;
  if (5 * dates >= 4 * filled) return FieldKind::date;
  return has_lists || 2 * std::ssize(distinct) > filled ? FieldKind::words : FieldKind::category;
}

/// Calls visit(term) for a category, or for each word, in lower case.
template <class Visit>
void for_each_term(FieldKind kind, std::string_view cell, const Visit& visit) {
  std::string plain;
  if (std::ranges::any_of(cell, [](unsigned char c) { return c > 127; }) && is_utf8(cell))
    cell = plain = visible_text(cell);
  if (kind == FieldKind::category) {
    // A column of codes with a gap in it comes from pandas as floats.
    const std::optional<double> code = parse_number<double>(cell);
    if (!cell.empty())
      visit(code && is_exact_integer(*code) ? std::to_string(std::llround(*code))
                                            : lower_case(cell));
    return;
  }
  if (looks_missing(cell)) return;
  const auto is_letter = [](unsigned char c) {
    return c > 127 || std::isalnum(c) != 0 || c == '_' || c == '+' || c == '#';
  };
  for (const char* end = cell.begin();;) {
    const char* const start = std::find_if(end, cell.end(), is_letter);
    if (start == cell.end()) return;
    end = std::find_if_not(start, cell.end(), is_letter);
    visit(lower_case({start, end}));
  }
}

std::vector<std::string> shared_terms(FieldKind kind, const TableCells& cells) {
  std::unordered_map<std::string, Node> first_rows;
  std::vector<std::string> shared;
  cells.for_each([&](Node row, std::string_view cell) {
    for_each_term(kind, cell, [&](const std::string& term) {
      Node& first = first_rows.try_emplace(term, row).first->second;
      if (first == row || first == no_node) return;
      shared.push_back(term);
      first = no_node;
    });
  });
  std::ranges::sort(shared);
  return shared;
}

class FieldReader {
 public:
  FieldReader(const AttributeField& field, const TableCells& cells,
              const std::vector<std::string>& ids, const std::string& place)
      : field_(field),
        cells_(cells),
        ids_(ids),
        place_(fmt::format("{}: column {}", place, quote(field.name))) {}

  std::vector<FieldValue> terms() const {
    std::unordered_map<std::string_view, Node> columns;
    for (Node column = 0; const std::string& term : field_.terms) columns.emplace(term, column++);
    std::vector<FieldValue> values;
    cells_.for_each([&](Node row, std::string_view cell) {
      for_each_term(field_.kind, cell, [&](const std::string& term) {
        if (const auto found = columns.find(term); found != columns.end())
          values.push_back({row, found->second, 1});
      });
    });
    return values;
  }

  std::vector<FieldValue> numbers(std::optional<char> decimal_mark) const {
    NumberReader reader(decimal_mark);
    cells_.for_each([&](Node /*row*/, std::string_view cell) {
      if (cell.find_first_of(".,") != std::string_view::npos) reader.learn(without_unit(cell));
    });
    std::vector<FieldValue> values;
    cells_.for_each([&](Node row, std::string_view cell) {
      if (looks_missing(cell)) return values.push_back({row, 0, NAN});
      const NumberReader::Reading reading = reader.read(without_unit(cell));
      if (reading.is_ambiguous) {
        throw InputError(
            fmt::format("{}: cannot tell whether a point or a comma marks the decimals, as in {}; "
                        "set data.attributes.decimal to point or comma",
                        place_, quote(cell)));
      }
      if (!reading.value || std::abs(*reading.value) > std::numeric_limits<float>::max())
        refuse(row, cell, "a finite number");
      if (*reading.value != 0) values.push_back({row, 0, static_cast<float>(*reading.value)});
    });
    return values;
  }

  std::vector<FieldValue> dates() const {
    TimeReader reader;
    std::vector<FieldValue> values;
    cells_.for_each([&](Node row, std::string_view cell) {
      values.push_back({row, 0, looks_missing(cell) ? NAN : 0});
      if (!looks_missing(cell) && reader.add(cell)) refuse(row, cell, "a date");
    });
    const std::vector<double> seconds = reader.finish(place_);
    for (auto next = seconds.begin(); FieldValue & date : values) {
      if (!std::isnan(date.value)) date.value = static_cast<float>(*next++);
    }
    return values;
  }

 private:
  [[noreturn]] void refuse(Node row, std::string_view cell, std::string_view expected) const {
    throw InputError(
        fmt::format("{}: expected {}, but {} has {}; correct that or leave it empty. If the column "
                    "holds codes, list it in data.attributes.categories when you train",
                    place_, expected, quote(ids_[row]), quote(cell)));
  }

  const AttributeField& field_;
  const TableCells& cells_;
  const std::vector<std::string>& ids_;
  std::string place_;
};

}  // namespace

AttributeField describe_field(std::string name, const TableCells& cells, bool holds_codes) {
  AttributeField field{holds_codes ? FieldKind::category : kind_of_cells(cells), std::move(name)};
  if (!field.counts_terms()) return field;
  field.terms = shared_terms(field.kind, cells);
  field.width = std::ssize(field.terms);
  return field;
}

std::vector<FieldValue> read_field(const AttributeField& field, const TableCells& cells,
                                   std::optional<char> decimal_mark,
                                   const std::vector<std::string>& ids, const std::string& place) {
  const FieldReader reader(field, cells, ids, place);
  if (field.counts_terms()) return reader.terms();
  return field.kind == FieldKind::date ? reader.dates() : reader.numbers(decimal_mark);
}

}  // namespace edgestep
