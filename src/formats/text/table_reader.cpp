#include "formats/text/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "formats/input_file.h"
#include "formats/text/table_columns.h"

namespace edgestep {

void DoubtfulRow::refuse() const {
  throw AmbiguousInput(
      fmt::format("{}: cannot tell whether {} and {} name the columns or are data; set {}.header "
                  "to true or false",
                  place, quote(first), quote(second), key),
      key + ".header", taken_for_header ? "false" : "true");
}

TableReader::TableReader(const Context& context, TextStream stream, const TableSource& source,
                         std::vector<Column> columns)
    : context_(context),
      columns_(std::move(columns)),
      comments_given_(source.comments.has_value()),
      lines_(std::move(stream), source),
      numbers_(columns_.size(), NumberReader(source.decimal)) {
  const TableSample sample = lines_.sample();
  if (sample.lines.empty()) return;
  head_ = find_head(sample, source, columns_);
  positions_ = find_columns(columns_, head_.names, head_.width);
  learn_from(sample);

  if (head_.titles > 0) title_ = sample.lines.front();
  for (std::size_t i = 0; i < head_.titles + (head_.has_header_row ? 1 : 0); ++i) lines_.next();
  line_number_ = lines_.number();
  check_columns();
  if (head_.has_short_header) {
    fail(
        fmt::format("this header has a field fewer than the rows; set {0}.skip to {1}, and number "
                    "the columns from 0 in {0}.{2} and {0}.{3}",
                    key(), line_number_, columns_[0].role, columns_[1].role));
  }
  if (head_.has_units_row) {
    split_next();
    fail(
        fmt::format("{0} looks like a second header; set {1}.skip to {2} and {1}.header to false "
                    "if it is, or {1}.skip to the lines above the header if it is data",
                    quote(line_), key(), line_number_));
  }
  if (head_.evidence != TableHead::Evidence::some) return;
  if (std::max(positions_[0], positions_[1]) >= head_.width) return;
  doubt_ = {place(), key(), head_.names[positions_[0]], head_.names[positions_[1]], true};
}

void TableReader::check_columns() const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].given.empty() || positions_[i] < head_.width) continue;
    fail(fmt::format("{}.{} is {}, but there is no such column left; the columns are {}", key(),
                     columns_[i].role, quote(columns_[i].given),
                     head_.names.empty() ? fmt::format("numbered from 0 to {}", head_.width - 1)
                                         : quote_all(head_.names)));
  }
  if (head_.names.empty() || !may_be_row_ids(columns_, head_.names, positions_)) return;
  throw AmbiguousInput(
      fmt::format("{}: cannot tell whether {} is the {} or numbers the rows; set {}.{} and {}.{}",
                  place(), quote(head_.names[positions_[0]]), columns_[0].role, key(),
                  columns_[0].role, key(), columns_[1].role),
      key() + "." + columns_[0].role, std::to_string(positions_[1]));
}

/// Call after the last row.
void TableReader::check_shape() const {
  const bool is_square = head_.width > 5 && (rows_ == head_.width || rows_ + 1 == head_.width);
  if (!(is_square || (rows_ == 2 && head_.width > 5)) || !columns_[0].given.empty() ||
      (!head_.names.empty() && is_usual_name(columns_[0], head_.names[positions_[0]]))) {
    return;
  }
  fail(
      fmt::format("{} rows of {} fields look like {}; write a row for each {} and {}, or set {}.{} "
                  "if they are such rows",
                  rows_, head_.width, is_square ? "a matrix" : "a table on its side",
                  columns_[0].role, columns_[1].role, key(), columns_[0].role));
}

void TableReader::learn_from(const TableSample& sample) {
  for (std::size_t line = head_.titles; line < sample.lines.size(); ++line) {
    if (!fields_.split(sample.lines[line], sample.delimiter)) continue;
    for (std::size_t i = 0; i < columns_.size(); ++i) numbers_[i].learn((*this)[i]);
  }
}

/// A quoted field may hold line breaks, though not in a column that is read.
void TableReader::split_over_lines(std::string_view line) {
  const std::string cause =
      fmt::format("a quotation mark is not closed where its field ends, in {}", quote(line));
  joined_ = line;
  for (bool open = has_odd_quotes(line); open;) {
    const auto more = lines_.next_in_quotes();
    if (!more || std::ssize(joined_) > LineReader::longest_line) fail(cause);
    (joined_ += '\n') += *more;
    open = !has_odd_quotes(*more);
  }
  line_ = joined_;
  if (!fields_.split(line_, lines_.delimiter())) fail(cause);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if ((*this)[i].find('\n') != std::string_view::npos) fail(cause);
  }
}

bool TableReader::split_next() {
  const auto line = lines_.next();
  if (!line) return false;
  line_number_ = lines_.number();
  line_ = *line;
  if (!fields_.split(line_, lines_.delimiter())) split_over_lines(line_);
  return true;
}

void TableReader::check_row() const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!(*this)[i].empty() || (columns_[i].may_be_empty && positions_[i] < head_.width)) continue;
    fail(fmt::format(
        "expected the {} in field {} of fields separated by {}, but found {}; if "
        "that is no row, put # before it",
        columns_[i].role, positions_[i] + 1, delimiter_name(lines_.delimiter()), quote(line_)));
  }
  if (fields_.size() == head_.width) return;
  // Fields that have shifted, as they do around a name with a space in it, would be misread.
  const auto is_filled = [](std::string_view field) { return !field.empty(); };
  if (fields_.size() < head_.width ? lines_.delimiter() == blanks
                                   : std::any_of(fields_.begin() + static_cast<Index>(head_.width),
                                                 fields_.end(), is_filled)) {
    fail(
        fmt::format("expected {} separated by {}, as in the first row, but found {} in {}; put "
                    "quotes around fields that hold the delimiter, or set {}.delimiter",
                    count_of(static_cast<Index>(head_.width), "field"),
                    delimiter_name(lines_.delimiter()), fields_.size(), quote(line_), key()));
  }
}

void TableReader::check_comments() const {
  if (comments_given_ || lines_.doubtful_comment() == 0) return;
  const std::string message = fmt::format(
      "{}: this could be a comment, or a row whose id starts with # or %; set {}.comments to true "
      "or false",
      lines_.reader().place(lines_.doubtful_comment()), key());
  if (has_signed_id_) throw AmbiguousInput(message, key() + ".comments", "false");
  context_.warn("{}. It was taken for a comment", message);
}

bool TableReader::next() {
  while (split_next()) {
    if (head_.has_header_row &&
        std::equal(fields_.begin(), fields_.end(), head_.names.begin(), head_.names.end()) &&
        !is_number(fields_[0])) {
      ++repeated_headers_;
      continue;
    }
    check_row();
    ++rows_;
    has_signed_id_ |= (*this)[1].starts_with('#') || (*this)[1].starts_with('%');
    if (!doubt_ && head_.evidence == TableHead::Evidence::none) {
      doubt_ = {place(), key(), std::string((*this)[0]), std::string((*this)[1])};
    }
    return true;
  }
  check_comments();
  check_shape();
  return false;
}

double TableReader::number(std::size_t column) {
  const std::string_view text = (*this)[column];
  const NumberReader::Reading reading = numbers_[column].read(text);
  if (reading.value) return *reading.value;
  if (!reading.is_ambiguous) {
    fail(fmt::format("expected a number for the {}, but found {}", columns_[column].role,
                     quote(text)));
  }
  throw AmbiguousInput(fmt::format("{}: cannot tell whether a point or a comma marks the decimals, "
                                   "as in {}; set {}.decimal to point or comma",
                                   place(), quote(text), key()),
                       key() + ".decimal", lines_.delimiter() == ',' ? "point" : "comma");
}

void TableReader::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(), cause));
}

std::vector<std::string> TableReader::ignored_columns() const {
  std::vector<std::string> ignored;
  for (std::size_t position = 0; position < head_.width; ++position) {
    if (std::count(positions_.begin(), positions_.end(), position) > 0) continue;
    const bool named = !head_.names.empty() && !head_.names[position].empty();
    ignored.push_back(named ? head_.names[position] : std::to_string(position));
  }
  return ignored;
}

std::string TableReader::description() const {
  const std::string& encoding = lines_.reader().stream().encoding();
  std::string text = fmt::format("{}{}separated by {}", encoding, encoding.empty() ? "" : ", ",
                                 delimiter_name(lines_.delimiter()));
  if (head_.names.empty()) text += ", no header";
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    if (positions_[i] >= head_.names.size()) continue;
    text += fmt::format(", {} in column {}", columns_[i].role, quote(head_.names[positions_[i]]));
  }
  if (const auto ignored = ignored_columns(); !ignored.empty()) {
    text += fmt::format("; {} ignored: {}", count_of(std::ssize(ignored), "column"),
                        quote_all(ignored));
  }
  const auto add_skipped = [&](Index count, std::string_view noun) {
    if (count > 0) text += fmt::format("; {} skipped", count_of(count, noun));
  };
  add_skipped(static_cast<Index>(head_.titles), "title line");
  if (head_.titles > 0) text += ": " + quote(title_);
  add_skipped(lines_.comments(), "comment line");
  add_skipped(repeated_headers_, "repeated header");
  return text;
}

}  // namespace edgestep
