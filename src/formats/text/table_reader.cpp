#include "formats/text/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "formats/input_file.h"
#include "formats/text/sniff/sniff.h"

namespace edgestep {

TableReader::TableReader(TextStream stream, const TableSource& source, const HeaderClues& clues)
    : source_(source), lines_(std::move(stream), source), dialect_(sniff(lines_, source, clues)) {
  lines_.drop_head(dialect_.titles + (dialect_.has_header_row ? 1 : 0));
}

void TableReader::select(std::vector<ChosenColumn> chosen) {
  columns_ = std::move(chosen);
  for (const ChosenColumn& column : columns_) {
    NumberReader& reader = numbers_.emplace_back(source_.decimal);
    if (column.position >= outline().columns.size()) continue;
    for (const std::string& value : outline().columns[column.position].sample) reader.learn(value);
  }
}

/// A quoted field may hold line breaks, though not in a column of ids or numbers.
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
  if (!fields_.split(line_, dialect_.delimiter)) fail(cause);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].is_one_of_many && (*this)[i].find('\n') != std::string_view::npos) fail(cause);
  }
}

bool TableReader::split_next() {
  const auto line = lines_.next();
  if (!line) return false;
  line_number_ = lines_.number();
  line_ = *line;
  if (!fields_.split(line_, dialect_.delimiter)) split_over_lines(line_);
  return true;
}

void TableReader::check_row() const {
  const std::size_t width = outline().columns.size();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!(*this)[i].empty() || (columns_[i].may_be_empty && columns_[i].position < width)) continue;
    fail(
        fmt::format("expected the {} in field {} of fields separated by {}, but found {}; if "
                    "that is no row, put # before it",
                    columns_[i].role, columns_[i].position + 1, delimiter_name(dialect_.delimiter),
                    quote(line_)));
  }
  if (fields_.size() == width) return;
  // Fields that have shifted, as they do around a name with a space in it, would be misread.
  const auto is_filled = [](std::string_view field) { return !field.empty(); };
  if (fields_.size() < width
          ? dialect_.delimiter == blanks
          : std::any_of(fields_.begin() + static_cast<Index>(width), fields_.end(), is_filled)) {
    fail(
        fmt::format("expected {} separated by {}, as in the first row, but found {} in {}; put "
                    "quotes around fields that hold the delimiter, or set {}.delimiter",
                    count_of(static_cast<Index>(width), "field"),
                    delimiter_name(dialect_.delimiter), fields_.size(), quote(line_), key()));
  }
}

/// A comment whose sign might start an id would be a row if it has a row's fields, unless the rows
/// start with numbers.
void TableReader::check_comments() const {
  if (source_.comments || outline().columns.empty() ||
      std::ranges::all_of(outline().columns[0].sample, is_number))
    return;
  Fields fields;
  for (const TableLines::Line& comment : lines_.doubtful_comments()) {
    if ((outline().has_names && comment.number <= dialect_.first_line) ||
        !fields.split(comment.text, dialect_.delimiter) ||
        fields.size() != outline().columns.size())
      continue;
    throw AmbiguousInput(
        fmt::format("{}: this could be a comment, or a row whose id starts with # or "
                    "%; set {}.comments to true or false",
                    lines_.reader().place(comment.number), key()),
        key() + ".comments", comment.number < dialect_.first_line ? "true" : "false");
  }
}

bool TableReader::repeats_header() const {
  return dialect_.has_header_row &&
         std::ranges::equal(fields_, outline().columns, {}, {}, &OutlinedColumn::name) &&
         !is_number(fields_[0]);
}

bool TableReader::next() {
  while (split_next()) {
    if (!repeats_header()) {
      check_row();
      return true;
    }
    ++repeated_headers_;
  }
  check_comments();
  return false;
}

double TableReader::number(std::size_t column) {
  const std::string_view text = (*this)[column];
  const NumberReader::Reading reading = numbers_[column].read(text);
  if (reading.value) return *reading.value;
  if (!reading.is_ambiguous) {
    fail(fmt::format(
        "expected a number for the {0}, but found {1}; if this is the wrong column, set {2}.{0}",
        columns_[column].role, quote(text), key()));
  }
  throw AmbiguousInput(fmt::format("{}: cannot tell whether a point or a comma marks the decimals, "
                                   "as in {}; set {}.decimal to point or comma",
                                   place(), quote(text), key()),
                       key() + ".decimal", dialect_.delimiter == ',' ? "point" : "comma");
}

void TableReader::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(), cause));
}

std::string TableReader::description() const {
  const std::string& encoding = lines_.reader().stream().encoding();
  std::string text = fmt::format("{}{}separated by {}", encoding, encoding.empty() ? "" : ", ",
                                 delimiter_name(dialect_.delimiter));
  if (!outline().has_names) text += ", no header";
  text += describe_choice(outline(), columns_);
  const auto add_skipped = [&](Index count, std::string_view noun) {
    if (count > 0) text += fmt::format("; {} skipped", count_of(count, noun));
  };
  add_skipped(static_cast<Index>(dialect_.titles), "title line");
  if (dialect_.titles > 0) text += ": " + quote(dialect_.first_title);
  add_skipped(lines_.comments(), "comment line");
  add_skipped(repeated_headers_, "repeated header");
  return text;
}

}  // namespace edgestep
