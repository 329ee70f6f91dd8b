#pragma once

#include <deque>

#include "io/fields.h"
#include "io/line_reader.h"
#include "io/table_source.h"

namespace edgestep {

/// A column to read. Unless `given`, it is the one that the header calls by a usual name, or else
/// the first that is left.
struct Column {
  std::string role;   ///< for messages: "source"
  std::string given;  ///< a name in any letter case, or a number from 0
  std::vector<std::string_view> usual_names;
};

/// Some columns of a text table, row by row. It skips blank lines and comments, and throws
/// InputError with the file and line for any other line that is not a full row.
class TableReader {
 public:
  /// `key` is the table's place in the configuration, so that messages can name the remedy.
  TableReader(const TableSource& source, std::string key, std::vector<Column> columns);

  bool next();
  std::string_view operator[](std::size_t column) const { return fields_[positions_[column]]; }
  /// The field as a number, which may have a decimal comma unless that could mark thousands.
  double number(std::size_t column) const;

  [[noreturn]] void fail(std::string_view cause) const;

  /// What was detected and what was passed over: for the user, after the last row.
  std::string description() const;
  /// Whether the first row was taken for data without proof that it is no header.
  bool header_in_doubt() const { return header_in_doubt_; }

 private:
  struct Line {
    std::string text;
    Index number;
  };

  std::optional<std::string_view> read_line();
  bool first_row_is_header();
  void find_columns();
  void split(std::string_view line);

  std::filesystem::path file_;
  std::string key_;
  std::vector<Column> columns_;
  LineReader lines_;
  std::deque<Line> ahead_;  ///< lines read for detection, and not yet returned
  std::string current_;
  Fields fields_;
  std::vector<std::string> header_;
  std::vector<std::size_t> positions_;
  char delimiter_ = blanks;
  std::size_t width_ = 0;
  Index line_number_ = 0;
  Index comments_ = 0;
  bool header_in_doubt_ = false;
};

}  // namespace edgestep
