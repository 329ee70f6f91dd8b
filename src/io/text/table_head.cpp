#include "io/text/table_head.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "io/text/fields.h"
#include "io/text/number_reader.h"

namespace edgestep {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t most_titles = 20;

Row split(std::string_view line, char delimiter) {
  Fields fields;
  return fields.split(line, delimiter) ? Row(fields.begin(), fields.end()) : Row{std::string(line)};
}

Row filled(Row row) {
  std::erase(row, "");
  return row;
}

bool is_given_by_name(const Column& column) {
  return !column.given.empty() && !parse_number<std::size_t>(column.given);
}

bool has_name(const Column& column, std::string_view name) {
  return is_given_by_name(column) ? lower_case(name) == lower_case(column.given)
                                  : is_usual_name(column, name);
}

/// It has a name that was given, or two usual ones.
bool names_columns(const Row& row, const std::vector<Column>& columns) {
  int votes = 0;
  for (const Column& column : columns) {
    const auto matches = [&](const std::string& name) { return has_name(column, name); };
    if (std::any_of(row.begin(), row.end(), matches)) votes += is_given_by_name(column) ? 2 : 1;
  }
  return votes >= 2;
}

/// The first rows, and what can be asked of each by looking at those below it.
class Rows {
 public:
  explicit Rows(const TableSample& sample) : by_blanks_(sample.delimiter == blanks) {
    std::map<std::size_t, int> widths;
    for (const std::string_view line : sample.lines) {
      const std::size_t width = rows_.emplace_back(split(line, sample.delimiter)).size();
      if (++widths[width] >= widths[usual_width_] && width > 1) usual_width_ = width;
    }
  }

  std::size_t size() const { return rows_.size(); }
  const Row& operator[](std::size_t i) const { return rows_[i]; }

  bool is_thin(std::size_t i) const { return filled(rows_[i]).size() < 2; }
  bool is_full(std::size_t i) const { return !is_thin(i) && rows_[i].size() == usual_width_; }

  /// Whether its first values are numbers, or come again further down.
  bool looks_like_data(std::size_t i) const {
    Row first = filled(rows_[i]);
    first.resize(std::min<std::size_t>(2, first.size()));
    if (std::all_of(first.begin(), first.end(), is_number)) return true;
    if (by_blanks_ && !is_full(i) && !is_thin(i)) return false;  // A sentence has common words.
    return !all_below(i, [&](const Row& row) {
      return std::find_first_of(row.begin(), row.end(), first.begin(), first.end()) == row.end();
    });
  }

  /// Whether it has no number, and has a word above a column of numbers.
  bool is_words_above_numbers(std::size_t i) const {
    const Row& row = rows_[i];
    if (i + 1 == size() || is_thin(i) || std::any_of(row.begin(), row.end(), is_number))
      return false;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string word = lower_case(row[column]);
      if (word.empty() || word == "na" || word == "n/a" || word == "null" || word == "none")
        continue;
      const auto is_numeric = [&](const Row& below) {
        return column < below.size() && is_number(below[column]);
      };
      if (all_below(i, is_numeric)) return true;
    }
    return false;
  }

  /// pandas writes its row numbers first, under no name.
  bool leaves_first_unnamed(std::size_t i) const {
    return is_full(i) && rows_[i].size() > 2 && rows_[i][0].empty() && i + 1 < size() &&
           all_below(i, [](const Row& row) { return !row.empty() && is_number(row[0]); });
  }

  /// R writes them with no field at all in the header.
  bool lacks_first_field(std::size_t i) const {
    std::size_t count = 0;
    return i + 1 < size() && all_below(i, [&](const Row& row) {
             return row.size() == rows_[i].size() + 1 && row[0] == std::to_string(++count);
           });
  }

  bool fits_as_header(std::size_t i) const {
    return !by_blanks_ || is_full(i) || lacks_first_field(i);
  }

 private:
  /// Files that were joined repeat their header, which is passed over.
  template <class Test>
  bool all_below(std::size_t i, const Test& test) const {
    return std::all_of(rows_.begin() + static_cast<Index>(i) + 1, rows_.end(),
                       [&](const Row& row) { return row == rows_[i] || test(row); });
  }

  std::vector<Row> rows_;
  std::size_t usual_width_ = 0;
  bool by_blanks_;
};

/// Any text may stand above a header that is known by its names.
std::optional<std::size_t> find_named_header(const Rows& rows, const std::vector<Column>& columns,
                                             std::size_t last) {
  const bool given = std::any_of(columns.begin(), columns.end(), is_given_by_name);
  for (std::size_t i = 0; i <= last; ++i) {
    const bool data = rows.looks_like_data(i);
    if (names_columns(rows[i], columns) && rows.fits_as_header(i) && (given || !data)) return i;
    if (data) break;
  }
  return std::nullopt;
}

/// Above any other first row, a title must have a shape that no row could. Several words might
/// still be a row with a space in an id, unless the table then starts with numbers or their names.
std::size_t count_titles(const Rows& rows, std::size_t last) {
  const auto is_title = [&](std::size_t i) {
    return !rows.is_full(i) && !rows.looks_like_data(i) && !rows.lacks_first_field(i);
  };
  std::size_t count = 0;
  while (count < last && is_title(count)) ++count;
  const Row first = filled(rows[count]);
  if (rows.is_words_above_numbers(count) ||
      (first.size() > 1 && is_number(first[0]) && is_number(first[1]))) {
    return count;
  }
  std::size_t thin = 0;
  while (thin < count && rows.is_thin(thin)) ++thin;
  return thin;
}

bool numbers_rows(std::string_view name) {
  return name.empty() ||
         is_usual_name({.usual_names = {"index", "id", "edge", "row", "no", "#", "unnamed:0"}},
                       name);
}

}  // namespace

bool is_usual_name(const Column& column, std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  return std::any_of(column.usual_names.begin(), column.usual_names.end(), [&](auto usual) {
    if (!plain.starts_with(usual)) return false;
    const std::string_view ending = std::string_view(plain).substr(usual.size());
    return ending.empty() || ending == "id" || ending == "node" || ending == "nodeid";
  });
}

TableHead find_head(const TableSample& sample, const TableSource& source,
                    const std::vector<Column>& columns) {
  const Rows rows(sample);
  const std::size_t last = source.skip ? 0 : std::min(most_titles, rows.size() - 1);
  const auto named = source.header == false ? std::nullopt : find_named_header(rows, columns, last);
  TableHead head{.titles = named ? *named : count_titles(rows, last)};
  const std::size_t first = head.titles;
  head.width = rows[first].size();

  const Row commented = split(sample.comment, sample.delimiter);
  if (named || source.header == true || (!source.header && rows.leaves_first_unnamed(first))) {
    head.has_header_row = true;
  } else if (commented.size() == head.width && names_columns(commented, columns)) {
    head.names = commented;
  } else if (!source.header && std::any_of(columns.begin(), columns.end(), is_given_by_name)) {
    head.has_header_row = true;
  } else if (!source.header && !rows.looks_like_data(first)) {
    head.has_header_row = rows.is_words_above_numbers(first) || rows.lacks_first_field(first);
    head.evidence =
        head.has_header_row ? TableHead::Evidence::words_above_numbers : TableHead::Evidence::none;
  }
  if (!head.has_header_row) return head;

  head.names = rows[first];
  if (rows.lacks_first_field(first)) head.names.emplace(head.names.begin());
  head.width = head.names.size();
  head.has_units_row = !source.skip && first + 2 < rows.size() &&
                       !rows.looks_like_data(first + 1) && rows.is_words_above_numbers(first + 1);
  return head;
}

std::vector<std::size_t> find_columns(const std::vector<Column>& columns,
                                      const std::vector<std::string>& names, std::size_t width) {
  constexpr std::size_t unknown = SIZE_MAX;
  std::vector<std::size_t> positions(columns.size(), unknown);
  const auto taken = [&](std::size_t position) {
    return std::count(positions.begin(), positions.end(), position) > 0;
  };
  const auto find_name = [&](const Column& column) {
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (!taken(position) && has_name(column, names[position])) return position;
    }
    return unknown;
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].given.empty()) continue;
    const auto position =
        parse_number<std::size_t>(columns[i].given).value_or(find_name(columns[i]));
    positions[i] = position >= width || taken(position) ? width : position;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (positions[i] == unknown) positions[i] = find_name(columns[i]);
  }
  std::size_t next = !names.empty() && width > columns.size() && numbers_rows(names[0]) ? 1 : 0;
  for (std::size_t& position : positions) {
    while (taken(next)) ++next;
    if (position == unknown) position = next;
  }
  return positions;
}

}  // namespace edgestep
