// Splitting some lines of a text table into rows. Each block can have a thread of its own.
#pragma once

#include <deque>
#include <exception>

#include "formats/text/dialect.h"
#include "formats/text/table_lines.h"

namespace edgestep {

/// What a reader takes from each row.
struct ColumnSelection {
  std::vector<ChosenColumn> columns;
  std::size_t numbers = 0;  ///< how many of the last columns mostly hold numbers
};

/// Blocks lie on different cache lines, because different threads write to them.
struct alignas(128) TableBlock {
  std::string text;  ///< whole lines, as the file has them

  std::vector<std::string_view> cells;  ///< the chosen columns, row by row
  std::deque<std::string> copies;       ///< the cells that `text` does not hold as they are
  /// The columns of numbers as parse_number() reads them, row by row, and NaN where it cannot.
  std::vector<double> numbers;
  std::vector<Index> line_numbers;  ///< each row's first line
  Index repeated_headers = 0;
  /// The number of the last line, without `unfinished`.
  Index last_line = 0;

  /// The InputError of the line at which the rows end, if any.
  std::exception_ptr failure;
  /// The failed row, if `text` ends within its quotation. The next lines may yet close that.
  std::string_view unfinished;

  Index rows() const { return std::ssize(line_numbers); }
};

/// Replaces the block's rows with those of `lines`, up to the first that is at fault. If the lines
/// have a head, it takes only the rows that start there.
void split_rows(TableLines& lines, const Dialect& dialect, const ColumnSelection& selection,
                TableBlock& block);

}  // namespace edgestep
