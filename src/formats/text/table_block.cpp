#include "formats/text/table_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "edgestep/error.h"
#include "formats/text/fields.h"
#include "formats/text/number_reader.h"

namespace edgestep {
namespace {

class RowSplitter {
 public:
  RowSplitter(TableLines& lines, const Dialect& dialect, const ColumnSelection& selection,
              TableBlock& block)
      : lines_(lines),
        dialect_(dialect),
        columns_(selection.columns),
        first_number_(columns_.size() - selection.numbers),
        width_(dialect.outline.columns.size()),
        block_(block) {}

  /// This loop runs for every line of a file, so all that it calls is compiled into it. Views
  /// are copied as their two halves, since a wide load would have to wait for both of their stores.
  [[gnu::flatten]] void split_all() {
    const bool has_head = !lines_.head().empty();
    while (!has_head || !lines_.head().empty()) {
      const std::optional<std::string_view> next = lines_.next();
      if (!next) break;
      const std::string_view line(next->data(), next->size());
      line_number_ = lines_.number();
      line_ = line;
      if (!fields_.split(line, dialect_.delimiter)) split_over_lines();
      if (repeats_header()) {
        ++block_.repeated_headers;
      } else {
        add_row();
      }
    }
    block_.last_line = lines_.reader().number();
  }

 private:
  std::string_view field_of(const ChosenColumn& column) const {
    if (column.position >= fields_.size()) return {};
    return {fields_[column.position].data(), fields_[column.position].size()};
  }

  bool is_in_block(std::string_view text) const {
    const std::less_equal<> is_ordered;
    return is_ordered(block_.text.data(), text.data()) &&
           is_ordered(text.data(), block_.text.data() + block_.text.size());
  }

  bool repeats_header() const {
    if (!dialect_.has_header_row || fields_.size() != width_) return false;
    // The first letter tells nearly every row from the header.
    const std::vector<OutlinedColumn>& header = dialect_.outline.columns;
    return (fields_[0].empty() || fields_[0].front() == header[0].name[0]) && equals(header);
  }

  [[gnu::noinline]] bool equals(const std::vector<OutlinedColumn>& header) const {
    return std::ranges::equal(fields_, header, {}, {}, &OutlinedColumn::name) &&
           !is_number(fields_[0]);
  }

  void add_row() {
    for (const ChosenColumn& column : columns_) {
      std::string_view cell = field_of(column);
      if (cell.empty() && !(column.may_be_empty && column.position < width_)) refuse_empty(column);
      if (!cell.empty() && !is_in_block(cell)) cell = copy(cell);
      block_.cells.emplace_back(cell.data(), cell.size());
    }
    if (fields_.size() != width_) check_width();
    for (std::size_t i = first_number_; i < columns_.size(); ++i)
      block_.numbers.push_back(parse_number<double>(field_of(columns_[i])).value_or(NAN));
    block_.line_numbers.push_back(line_number_);
  }

  [[gnu::noinline]] std::string_view copy(std::string_view cell) {
    return block_.copies.emplace_back(cell);
  }

  /// A quoted field may hold line breaks, though not in a column of ids or numbers.
  [[gnu::noinline]] void split_over_lines() {
    const std::string cause =
        fmt::format("a quotation mark is not closed where its field ends, in {}", quote(line_));
    joined_ = line_;
    for (bool open = has_odd_quotes(line_); open;) {
      const auto more = lines_.next_in_quotes();
      if (!more && is_in_block(line_)) {
        block_.unfinished = std::string_view(block_.text).substr(line_.data() - block_.text.data());
        block_.last_line = line_number_ - 1;
      }
      if (!more || std::ssize(joined_) > LineReader::longest_line) fail(cause);
      (joined_ += '\n') += *more;
      open = !has_odd_quotes(*more);
    }
    line_ = joined_;
    if (!fields_.split(line_, dialect_.delimiter)) fail(cause);
    for (const ChosenColumn& column : columns_) {
      if (!column.is_one_of_many && field_of(column).find('\n') != std::string_view::npos)
        fail(cause);
    }
  }

  [[noreturn, gnu::noinline]] void refuse_empty(const ChosenColumn& column) const {
    fail(fmt::format(
        "expected the {} in field {} of fields separated by {}, but found {}; if "
        "that is no row, put # before it",
        column.role, column.position + 1, delimiter_name(dialect_.delimiter), quote(line_)));
  }

  /// Fields that have shifted, as they do around a name with a space in it, would be misread.
  [[gnu::noinline]] void check_width() const {
    const auto is_filled = [](std::string_view field) { return !field.empty(); };
    if (fields_.size() < width_
            ? dialect_.delimiter != blanks
            : std::none_of(fields_.begin() + static_cast<Index>(width_), fields_.end(), is_filled))
      return;
    fail(fmt::format(
        "expected {} separated by {}, as in the first row, but found {} in {}; put "
        "quotes around fields that hold the delimiter, or set {}.delimiter",
        count_of(static_cast<Index>(width_), "field"), delimiter_name(dialect_.delimiter),
        fields_.size(), quote(line_), lines_.reader().stream().key()));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    lines_.reader().fail(line_number_, cause);
  }

  TableLines& lines_;
  const Dialect& dialect_;
  const std::vector<ChosenColumn>& columns_;
  std::size_t first_number_;
  std::size_t width_;
  TableBlock& block_;

  std::string_view line_;
  Index line_number_ = 0;
  std::string joined_;
  Fields fields_;
};

}  // namespace

void split_rows(TableLines& lines, const Dialect& dialect, const ColumnSelection& selection,
                TableBlock& block) {
  block.cells.clear();
  block.copies.clear();
  block.numbers.clear();
  block.line_numbers.clear();
  block.repeated_headers = 0;
  block.failure = nullptr;
  block.unfinished = {};
  try {
    RowSplitter(lines, dialect, selection, block).split_all();
  } catch (const InputError&) {
    block.failure = std::current_exception();
  }
}

}  // namespace edgestep
