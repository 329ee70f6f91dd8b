#include "formats/text/table_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace edgestep {
namespace {

constexpr std::size_t lines_for_detection = 100;
/// This limit keeps the sample small when its lines are very long.
constexpr std::size_t bytes_for_detection = std::size_t{1} << 18;

/// Spreadsheets save an empty row as its delimiters alone, old editors end with Ctrl-Z, and
/// Markdown has rules and fences.
[[gnu::noinline]] bool is_empty_row(std::string_view line) {
  const auto has_only = [&](std::string_view allowed) {
    return line.find_first_not_of(allowed) == std::string_view::npos;
  };
  return has_only(" \t,;|\"\x1A") || line.starts_with("```") ||
         (has_only(" \t|+:-=") && (line.find("---") != std::string_view::npos ||
                                   line.find("===") != std::string_view::npos));
}

/// Whether a line starts with a letter or a digit, perhaps in quotes, as nearly every row does.
bool starts_with_value(std::string_view line) {
  if (line.empty()) return false;
  const char c = line[line[0] == '"' && line.size() > 1 ? 1 : 0];
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// The delimiter that a line such as Excel's "sep=;" declares.
std::optional<char> read_declaration(std::string_view line) {
  if (line.starts_with('"')) line = line.substr(1, line.size() - 2);
  return line.size() == 5 && line.starts_with("sep=") ? std::optional(line[4]) : std::nullopt;
}

/// Whether the line leaves a quotation open. A mark within a field, as in 5" disk, opens nothing.
bool opens_quotation(std::string_view line) {
  const std::size_t first = line.find('"');
  return has_odd_quotes(line) &&
         (first == 0 || std::string_view(" \t,;|").find(line[first - 1]) != std::string_view::npos);
}

}  // namespace

TableLines::TableLines(TextStream stream, const TableSource& source)
    : lines_(std::move(stream)), has_comments_(source.comments.value_or(true)) {
  while (lines_.number() < source.skip.value_or(0) && lines_.next()) {
  }
  bool in_quotes = false;
  for (std::size_t bytes = 0;
       ahead_.size() < lines_for_detection && (bytes < bytes_for_detection || ahead_.size() < 3);) {
    const auto line = in_quotes ? lines_.next() : read_line();
    if (!line) break;
    const bool is_whole_row = !in_quotes && !opens_quotation(*line);
    in_quotes = !is_whole_row && in_quotes != has_odd_quotes(*line);
    if (ahead_.empty() && !declared_) {
      declared_ = read_declaration(*line);
      if (declared_) continue;
    }
    bytes +=
        ahead_.emplace_back(Line{std::string(*line), lines_.number(), is_whole_row}).text.size();
    number_ = ahead_.front().number;
  }
}

[[gnu::noinline]] void TableLines::take_comment(std::string_view text, Index number) {
  ++comments_.count;
  if (number_ == 0)
    last_comment_ = text.substr(std::min(text.size(), text.find_first_not_of("#% ")));
  if (comments_.count == 1) first_comment_ = last_comment_;
  const bool like_an_id =
      text.size() > 1 && std::string_view(" \t#%,;|-=!").find(text[1]) == std::string_view::npos;
  if (like_an_id && comments_.doubtful.size() < lines_for_detection)
    comments_.doubtful.push_back({std::string(text.substr(0, 1000)), number, true});
}

void TableLines::add_comments(const Comments& comments, Index line_shift) {
  comments_.count += comments.count;
  for (const Line& line : comments.doubtful) {
    if (comments_.doubtful.size() < lines_for_detection)
      comments_.doubtful.emplace_back(line).number += line_shift;
  }
}

bool TableLines::passes_over(std::string_view line, Index number) {
  if (starts_with_value(line)) return false;
  if (is_empty_row(line)) return true;
  const std::string_view text = line.substr(line.find_first_not_of(" \t"));
  if (!has_comments_ || (text[0] != '#' && text[0] != '%')) return false;
  take_comment(text, number);
  return true;
}

std::optional<std::string_view> TableLines::read_line() {
  while (const auto line = lines_.next()) {
    const std::string_view text(line->data(), line->size());
    if (!passes_over(text, lines_.number())) return text;
  }
  return std::nullopt;
}

[[gnu::noinline]] std::string_view TableLines::take_ahead() {
  current_ = std::move(ahead_.front().text);
  number_ = ahead_.front().number;
  ahead_.pop_front();
  return current_;
}

std::optional<std::string_view> TableLines::next() {
  // The sample keeps every line after a stray quotation mark, such as one in a title.
  while (!ahead_.empty()) {
    const std::string_view line = take_ahead();
    if (!passes_over(line, number_)) return line;
  }
  const auto line = read_line();
  number_ = lines_.number();
  if (!line) return std::nullopt;
  return std::string_view(line->data(), line->size());
}

std::optional<std::string_view> TableLines::next_in_quotes() {
  return ahead_.empty() ? lines_.next() : take_ahead();
}

void TableLines::drop_head(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) take_ahead();
}

}  // namespace edgestep
