#include "io/table_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr std::size_t lines_for_detection = 100;

bool is_number(std::string_view text) { return parse_number<double>(text).has_value(); }

/// "From Node_ID" and "fromnodeid" are one name.
bool is_usual_name(const Column& column, std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return std::any_of(column.usual_names.begin(), column.usual_names.end(), [&](auto usual) {
    if (!plain.starts_with(usual)) return false;
    const std::string_view ending = std::string_view(plain).substr(usual.size());
    return ending.empty() || ending == "id" || ending == "node" || ending == "nodeid";
  });
}

}  // namespace

TableReader::TableReader(const TableSource& source, std::string key, std::vector<Column> columns)
    : file_(source.file), key_(std::move(key)), columns_(std::move(columns)), lines_(source.file) {
  std::vector<std::string_view> sample;
  while (ahead_.size() < lines_for_detection) {
    const auto line = read_line();
    if (!line) break;
    sample.push_back(ahead_.emplace_back(Line{std::string(*line), lines_.number()}).text);
  }
  if (ahead_.empty()) return;
  delimiter_ = source.delimiter ? *source.delimiter : detect_delimiter(sample);

  line_number_ = ahead_.front().number;
  split(ahead_.front().text);
  width_ = fields_.size();
  if (source.header ? *source.header : first_row_is_header()) {
    header_.assign(fields_.begin(), fields_.end());
    ahead_.pop_front();
  }
  find_columns();
}

std::optional<std::string_view> TableReader::read_line() {
  while (const auto line = lines_.next()) {
    // Spreadsheets save an empty row as its delimiters alone.
    const std::size_t start = line->find_first_not_of(" \t,;|");
    if (start == std::string_view::npos) continue;
    const char first = (*line)[line->find_first_not_of(" \t")];
    if (first != '#' && first != '%') return line;
    if (line->starts_with("%%MatrixMarket")) {
      line_number_ = lines_.number();
      fail("this is Matrix Market; remove this line and the line of sizes to make it an edge list");
    }
    ++comments_;
  }
  return std::nullopt;
}

/// A header's words are not among the values below them, and either they are the usual names or
/// all of them are words above a column of numbers.
bool TableReader::first_row_is_header() {
  if (std::any_of(columns_.begin(), columns_.end(), [](const Column& column) {
        return !column.given.empty() && !parse_number<std::size_t>(column.given);
      })) {
    return true;
  }
  if (std::any_of(fields_.begin(), fields_.end(), is_number)) return false;

  std::vector<bool> numeric(width_, ahead_.size() > 1);
  Fields row;
  for (auto line = ahead_.begin() + 1; line != ahead_.end(); ++line) {
    if (!row.split(line->text, delimiter_)) continue;
    for (std::size_t i = 0; i < std::min(width_, row.size()); ++i) {
      if (!row[i].empty() && std::count(fields_.begin(), fields_.end(), row[i]) > 0) return false;
      if (!is_number(row[i])) numeric[i] = false;
    }
  }
  const auto named = [&](const Column& column) {
    return std::any_of(fields_.begin(), fields_.end(),
                       [&](std::string_view name) { return is_usual_name(column, name); });
  };
  header_in_doubt_ = std::count(numeric.begin(), numeric.end(), true) == 0 &&
                     std::count_if(columns_.begin(), columns_.end(), named) < 2;
  return !header_in_doubt_;
}

void TableReader::find_columns() {
  constexpr std::size_t unknown = SIZE_MAX;
  positions_.assign(columns_.size(), unknown);
  const auto taken = [&](std::size_t position) {
    return std::count(positions_.begin(), positions_.end(), position) > 0;
  };
  const auto find_name = [&](const auto& matches) {
    for (std::size_t position = 0; position < header_.size(); ++position) {
      if (!taken(position) && matches(header_[position])) return position;
    }
    return unknown;
  };

  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string& given = columns_[i].given;
    if (given.empty()) continue;
    const std::size_t position = parse_number<std::size_t>(given).value_or(
        find_name([&](const std::string& name) { return lower_case(name) == lower_case(given); }));
    if (position >= width_ || taken(position)) {
      fail(fmt::format("{}.{} is {}, but there is no such column left; the columns are {}", key_,
                       columns_[i].role, quote(given),
                       header_.empty() ? fmt::format("numbered from 0 to {}", width_ - 1)
                                       : quote(fmt::to_string(fmt::join(header_, ", ")))));
    }
    positions_[i] = position;
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (positions_[i] != unknown) continue;
    positions_[i] = find_name([&](const auto& name) { return is_usual_name(columns_[i], name); });
  }
  // pandas writes its row numbers first, under no name.
  std::size_t next = !header_.empty() && header_.front().empty() ? 1 : 0;
  for (std::size_t& position : positions_) {
    while (taken(next)) ++next;
    if (position == unknown) position = next;
  }
}

void TableReader::split(std::string_view line) {
  if (!fields_.split(line, delimiter_)) {
    fail(fmt::format("a quotation mark is not closed where its field ends, in {}", quote(line)));
  }
}

bool TableReader::next() {
  std::optional<std::string_view> line;
  if (ahead_.empty()) {
    line = read_line();
    line_number_ = lines_.number();
    if (!line) return false;
  } else {
    line = current_ = std::move(ahead_.front().text);
    line_number_ = ahead_.front().number;
    ahead_.pop_front();
  }
  split(*line);

  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (positions_[i] < fields_.size() && !fields_[positions_[i]].empty()) continue;
    fail(fmt::format("expected the {} in field {} of fields separated by {}, but found {}",
                     columns_[i].role, positions_[i] + 1, delimiter_name(delimiter_),
                     quote(*line)));
  }
  // Fields that have shifted, as they do around a name with a space in it, would be misread.
  const bool overflows = fields_.size() > width_ && !fields_[width_].empty();
  if (overflows || (delimiter_ == blanks && fields_.size() < width_)) {
    fail(
        fmt::format("expected {} separated by {}, as in the first row, but found {} in {}; put "
                    "quotes around fields that hold the delimiter, or set {}.delimiter",
                    count_of(static_cast<Index>(width_), "field"), delimiter_name(delimiter_),
                    fields_.size(), quote(*line), key_));
  }
  return true;
}

double TableReader::number(std::size_t column) const {
  const std::string_view text = (*this)[column];
  if (const auto value = parse_number<double>(text)) return *value;
  std::string pointed(text);
  std::replace(pointed.begin(), pointed.end(), ',', '.');
  const auto value = parse_number<double>(pointed);
  if (!value) {
    fail(fmt::format("expected a number for the {}, but found {}", columns_[column].role,
                     quote(text)));
  }
  const std::size_t comma = text.find(',');
  if (comma + 4 == text.size() && comma <= 3 && text.front() != '0') {
    fail(
        fmt::format("the comma in {} could mark decimals or thousands; write numbers with a "
                    "decimal point and no grouping",
                    quote(text)));
  }
  return *value;
}

void TableReader::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", file_.string(), line_number_, cause));
}

std::string TableReader::description() const {
  std::string text = "separated by " + delimiter_name(delimiter_);
  if (header_.empty()) text += ", no header";
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    if (positions_[i] >= header_.size()) continue;
    text += fmt::format(", {} in column {}", columns_[i].role, quote(header_[positions_[i]]));
  }
  if (width_ > columns_.size()) {
    text +=
        ", " + count_of(static_cast<Index>(width_ - columns_.size()), "other column") + " ignored";
  }
  if (comments_ > 0) text += ", " + count_of(comments_, "comment line") + " skipped";
  return text;
}

}  // namespace edgestep
