#pragma once

#include <algorithm>
#include <deque>

#include "formats/text/line_reader.h"
#include "formats/text/table_source.h"

namespace edgestep {

inline bool has_odd_quotes(std::string_view text) {
  return std::count(text.begin(), text.end(), '"') % 2 == 1;
}

/// The lines of a table that are not blank, rules or comments. It reads the first ones ahead, for
/// sniff().
class TableLines {
 public:
  struct Line {
    std::string text;
    Index number;
    bool is_whole_row;  ///< false if a quoted field goes over lines
  };

  struct Comments {
    Index count = 0;
    /// The first few that could be rows whose first value starts with their sign.
    std::vector<Line> doubtful;
  };

  TableLines(TextStream stream, const TableSource& source);

  // The first lines; none if the table has none. They can be seen only before the first next().
  const std::deque<Line>& head() const { return ahead_; }
  /// The first comment above the first lines, without its sign.
  std::string_view first_comment() const { return first_comment_; }
  /// The last comment above the first lines, without its sign.
  std::string_view last_comment() const { return last_comment_; }
  /// The delimiter that Excel's line "sep=;" declares, if the file has such a line.
  std::optional<char> declared_delimiter() const { return declared_; }
  /// Passes over `count` lines of head().
  void drop_head(std::size_t count);

  /// The next line, which lasts until the next call.
  std::optional<std::string_view> next();
  /// The next line within a quoted field, where no line is passed over.
  std::optional<std::string_view> next_in_quotes();
  /// The number of the last line returned, or else of the first line.
  Index number() const { return number_; }
  const LineReader& reader() const { return lines_; }

  const Comments& comments() const { return comments_; }

  // Once the head is used up, other threads can read the rest in parts.
  bool take_text(std::size_t bytes, std::string& text) { return lines_.take_text(bytes, text); }
  /// The lines of a text that was taken. They have no head.
  TableLines part(std::string_view text, Index lines_before) const {
    return {LineReader(lines_.stream().part(text), lines_before), has_comments_};
  }
  /// Takes note of a part's comments, whose numbers are too low by `line_shift`.
  void add_comments(const Comments& comments, Index line_shift);

 private:
  TableLines(LineReader lines, bool has_comments)
      : lines_(std::move(lines)), has_comments_(has_comments) {}

  /// Whether the line is blank, a rule or a comment. It also takes note of a comment.
  bool passes_over(std::string_view line, Index number);
  void take_comment(std::string_view text, Index number);
  std::optional<std::string_view> read_line();
  std::string_view take_ahead();

  LineReader lines_;
  bool has_comments_;
  std::deque<Line> ahead_;
  std::string current_;
  std::string first_comment_;
  std::string last_comment_;
  std::optional<char> declared_;
  Index number_ = 0;
  Comments comments_;
};

}  // namespace edgestep
