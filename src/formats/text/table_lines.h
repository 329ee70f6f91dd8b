#pragma once

#include <algorithm>
#include <deque>

#include "formats/text/line_reader.h"
#include "formats/text/table_head.h"

namespace edgestep {

inline bool has_odd_quotes(std::string_view text) {
  return std::count(text.begin(), text.end(), '"') % 2 == 1;
}

/// The lines of a table that are not blank, rules or comments. It reads the first ones ahead, for
/// detection.
class TableLines {
 public:
  TableLines(TextStream stream, const TableSource& source);

  /// Call before next(). It has no lines if the table has none.
  TableSample sample() const;
  char delimiter() const { return delimiter_; }

  /// Lasts until the next call.
  std::optional<std::string_view> next();
  /// The same within a quoted field, where no line is passed over.
  std::optional<std::string_view> next_in_quotes();
  /// Of the last line returned, or else of the first.
  Index number() const { return number_; }
  const LineReader& reader() const { return lines_; }

  Index comments() const { return comments_; }
  /// The first comment that could be a row whose id starts with its sign; 0 if there is none.
  Index doubtful_comment() const { return doubtful_comment_; }

 private:
  struct Line {
    std::string text;
    Index number;
    bool is_whole_row;  ///< not if a quoted field goes over lines
  };

  std::optional<std::string_view> read_line();
  char choose_delimiter() const;
  void take_comment(std::string_view text);

  LineReader lines_;
  bool has_comments_;
  std::deque<Line> ahead_;
  std::string current_;
  std::string last_comment_;
  char delimiter_ = 0;
  Index number_ = 0;
  Index comments_ = 0;
  Index doubtful_comment_ = 0;
};

}  // namespace edgestep
