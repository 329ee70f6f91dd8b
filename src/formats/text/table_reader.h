#pragma once

#include "base/view.h"
#include "formats/text/fields.h"
#include "formats/text/number_reader.h"
#include "formats/text/table_blocks.h"

namespace edgestep {

/// A text table, by rows or by blocks of rows, in the dialect that sniff() finds. Titles, blank
/// lines and comments are skipped. Any other line that is not a full row is an InputError, with its
/// place.
class TableReader {
 public:
  /// The stream's key lets messages name the remedy. `block_bytes` does not change the result.
  TableReader(TextStream stream, const TableSource& source, const HeaderClues& clues,
              std::size_t block_bytes = std::size_t{1} << 17);

  const Dialect& dialect() const { return dialect_; }
  /// The outline has no columns if the table has no lines.
  const TableOutline& outline() const { return dialect_.outline; }
  std::string_view first_comment() const { return lines_.first_comment(); }

  /// Says which columns the functions below give. Call it before the first row. For the last
  /// `numbers` of them, all the threads do most of the work of number() ahead.
  void select(std::vector<ChosenColumn> chosen, std::size_t numbers = 0);

  /// Goes to just before the first row of the next block, which has at least one.
  bool next_block();
  /// The chosen columns of the block's rows. They last until the next block.
  Matrix<const std::string_view> block() const { return cells_; }
  /// A guess of how many rows the whole table has, if they are like the block's; 0 for no guess.
  Index expected_rows() const;

  bool next_in_block() { return ++row_ < cells_.rows; }
  /// Goes to the next row, in this block or the next.
  bool next() { return next_in_block() || (next_block() && next_in_block()); }
  std::string_view operator[](std::size_t column) const {
    return cells_(row_, static_cast<Index>(column));
  }
  bool holds_number(std::size_t column) const;
  double number(std::size_t column);

  /// Fails with the place of the row.
  [[noreturn]] void fail(std::string_view cause) const;
  /// Says what was detected, and what was passed over. Call it after the last row.
  std::string description() const;

 private:
  const std::string& key() const { return lines_.reader().stream().key(); }
  Index line_number() const { return block_->line_numbers[row_] + blocks_.line_shift(); }
  /// What parse_number() made of the cell ahead of time, or else NaN.
  double parsed_ahead(std::size_t column) const;
  void check_comments() const;

  TableSource source_;
  TableLines lines_;
  Dialect dialect_;
  ColumnSelection selection_;
  /// Each column has a reader, since each proves its own decimal mark.
  std::vector<NumberReader> numbers_;

  TableBlocks blocks_;
  const TableBlock* block_ = nullptr;
  Matrix<const std::string_view> cells_;
  Index row_ = 0;
  Index repeated_headers_ = 0;
};

}  // namespace edgestep
