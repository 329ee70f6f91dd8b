#include "formats/text/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/input_file.h"
#include "formats/text/sniff/sniff.h"

namespace edgestep {

TableReader::TableReader(TextStream stream, const TableSource& source, const HeaderClues& clues,
                         std::size_t block_bytes)
    : source_(source),
      lines_(std::move(stream), source),
      dialect_(sniff(lines_, source, clues)),
      blocks_(lines_, dialect_, selection_, block_bytes) {
  lines_.drop_head(dialect_.titles + (dialect_.has_header_row ? 1 : 0));
}

void TableReader::select(std::vector<ChosenColumn> chosen, std::size_t numbers) {
  selection_ = {std::move(chosen), numbers};
  for (const ChosenColumn& column : selection_.columns) {
    NumberReader& reader = numbers_.emplace_back(source_.decimal);
    if (column.position >= outline().columns.size()) continue;
    for (const std::string& value : outline().columns[column.position].sample) reader.learn(value);
  }
}

/// A comment whose sign might start an id would be a row if it has a row's fields, unless the rows
/// start with numbers.
void TableReader::check_comments() const {
  if (source_.comments || outline().columns.empty() ||
      std::ranges::all_of(outline().columns[0].sample, is_number))
    return;
  Fields fields;
  for (const TableLines::Line& comment : lines_.comments().doubtful) {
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

bool TableReader::next_block() {
  cells_ = {};
  row_ = -1;
  while ((block_ = blocks_.next()) != nullptr) {
    repeated_headers_ += block_->repeated_headers;
    if (block_->rows() == 0) continue;
    cells_ = {block_->cells.data(), block_->rows(), std::ssize(selection_.columns)};
    return true;
  }
  check_comments();
  return false;
}

Index TableReader::expected_rows() const {
  if (block_->text.empty()) return 0;
  return lines_.reader().stream().expected_bytes() / std::ssize(block_->text) * cells_.rows;
}

double TableReader::parsed_ahead(std::size_t column) const {
  const std::size_t first = selection_.columns.size() - selection_.numbers;
  return column < first ? NAN : block_->numbers[row_ * selection_.numbers + column - first];
}

bool TableReader::holds_number(std::size_t column) const {
  return !std::isnan(parsed_ahead(column)) || is_number((*this)[column]);
}

double TableReader::number(std::size_t column) {
  const std::string_view text = (*this)[column];
  if (const double value = parsed_ahead(column);
      !std::isnan(value) && numbers_[column].reads_plainly(text))
    return value;
  const NumberReader::Reading reading = numbers_[column].read(text);
  if (reading.value) return *reading.value;
  if (!reading.is_ambiguous) {
    fail(fmt::format(
        "expected a number for the {0}, but found {1}; if this is the wrong column, set {2}.{0}",
        selection_.columns[column].role, quote(text), key()));
  }
  throw AmbiguousInput(fmt::format("{}: cannot tell whether a point or a comma marks the decimals, "
                                   "as in {}; set {}.decimal to point or comma",
                                   lines_.reader().place(line_number()), quote(text), key()),
                       key() + ".decimal", dialect_.delimiter == ',' ? "point" : "comma");
}

void TableReader::fail(std::string_view cause) const { lines_.reader().fail(line_number(), cause); }

std::string TableReader::description() const {
  const std::string& encoding = lines_.reader().stream().encoding();
  std::string text = fmt::format("{}{}separated by {}", encoding, encoding.empty() ? "" : ", ",
                                 delimiter_name(dialect_.delimiter));
  if (!outline().has_names) text += ", no header";
  text += describe_choice(outline(), selection_.columns);
  const auto add_skipped = [&](Index count, std::string_view noun) {
    if (count > 0) text += fmt::format("; {} skipped", count_of(count, noun));
  };
  add_skipped(static_cast<Index>(dialect_.titles), "title line");
  if (dialect_.titles > 0) text += ": " + quote(dialect_.first_title);
  add_skipped(lines_.comments().count, "comment line");
  add_skipped(repeated_headers_, "repeated header");
  return text;
}

}  // namespace edgestep
