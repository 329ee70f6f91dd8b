#pragma once

#include "formats/text/fields.h"
#include "formats/text/number_reader.h"
#include "formats/text/table_lines.h"
#include "runtime/context.h"

namespace edgestep {

/// A first row that may or may not be a header. Only the rest of the data can tell.
struct DoubtfulRow {
  std::string place;
  std::string key;
  std::string first;  ///< of the columns that are read
  std::string second;
  bool taken_for_header = false;

  /// Throws AmbiguousInput.
  [[noreturn]] void refuse() const;
};

/// Some columns of a text table, row by row. It passes over titles, blank lines and comments, and
/// throws InputError with the file and line for any other line that is not a full row.
class TableReader {
 public:
  /// The stream's key lets messages name the remedy. There are at least two columns.
  TableReader(const Context& context, TextStream stream, const TableSource& source,
              std::vector<Column> columns);

  bool next();
  std::string_view operator[](std::size_t column) const {
    return positions_[column] < fields_.size() ? fields_[positions_[column]] : std::string_view();
  }
  /// For one column of a table.
  double number(std::size_t column);

  [[noreturn]] void fail(std::string_view cause) const;

  // These are for after the last row.
  /// What was detected and what was passed over.
  std::string description() const;
  const std::optional<DoubtfulRow>& doubt() const { return doubt_; }
  /// The names, or else the numbers, of the columns that were not read.
  std::vector<std::string> ignored_columns() const;

 private:
  const std::string& key() const { return lines_.reader().stream().key(); }
  std::string place() const { return lines_.reader().place(line_number_); }
  void check_columns() const;
  void learn_from(const TableSample& sample);
  bool split_next();
  void split_over_lines(std::string_view line);
  void check_row() const;
  void check_comments() const;
  void check_shape() const;

  const Context& context_;
  std::vector<Column> columns_;
  bool comments_given_;
  TableLines lines_;
  TableHead head_;
  std::vector<std::size_t> positions_;
  std::vector<NumberReader> numbers_;
  std::string title_;
  std::optional<DoubtfulRow> doubt_;

  std::string_view line_;
  std::string joined_;
  Fields fields_;
  Index line_number_ = 0;
  std::size_t rows_ = 0;
  Index repeated_headers_ = 0;
  bool has_signed_id_ = false;  ///< one that starts as a comment does
};

}  // namespace edgestep
