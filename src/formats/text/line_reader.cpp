#include "formats/text/line_reader.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/input_file.h"
#include "formats/text/byte_search.h"

namespace edgestep {

LineReader::Ending LineReader::find_ending(std::size_t from) {
  const auto mark = [](std::uint64_t word) { return mark_low_or_beyond_ascii(word, '\r'); };
  bool follows_ascii = true;
  std::size_t at = from;
  for (bool has_more = true;; has_more = stream_.read_more()) {
    const std::string_view text = stream_.text();
    std::size_t start = find_marked(text, at, mark);
    while (start < text.size() && text[start] != '\n' && text[start] != '\r') {
      follows_ascii &= static_cast<signed char>(text[start]) > 0;
      start = find_marked(text, start + 1, mark);
    }
    // The byte after a line's ending must be there too, for it may be the second of "\r\n".
    if (start + 1 < text.size()) {
      const bool has_two_bytes = text[start] == '\r' && text[start + 1] == '\n';
      return {start, start + (has_two_bytes ? 2 : 1), follows_ascii};
    }
    if (!has_more || start > from + longest_line) return {start, text.size(), follows_ascii};
    at = std::max(at, start);
  }
}

bool LineReader::take_text(std::size_t bytes, std::string& text) {
  const std::size_t end = find_ending(bytes).end;
  text = stream_.text().substr(0, end);
  stream_.consume(end);
  return end > 0;
}

std::optional<std::string_view> LineReader::next() {
  const Ending ending = find_ending(0);
  if (ending.end == 0) return std::nullopt;
  ++number_;
  if (ending.start > longest_line) fail("the line is longer than 1 MiB; expected a row a line");

  std::string_view line = stream_.text().substr(0, ending.start);
  stream_.consume(ending.end);
  if (ending.follows_ascii) return line;
  check_encoding(line);
  // Files that were joined keep their byte-order marks.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

std::string LineReader::place(Index line) const {
  return fmt::format("{}:{}", stream_.path().string(), line);
}

[[gnu::noinline]] void LineReader::fail(Index line, std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(line), cause));
}

[[gnu::noinline]] void LineReader::check_encoding(std::string_view line) const {
  const std::size_t zero = line.find('\0');
  if (zero == std::string_view::npos && is_utf8(line)) return;
  if (stream_.key().empty()) fail("this is not UTF-8 text; save the file as that");
  const char* guess = zero == 0 ? "UTF-16BE" : zero < line.size() ? "UTF-16LE" : "windows-1252";
  const std::string key = stream_.key() + ".encoding";
  throw AmbiguousInput(
      fmt::format(
          "{}: this is not UTF-8 text; save the file as that, or set {}, "
          "perhaps to {}{}",
          place(number_), key, guess,
          zero < line.size() ? ". Or it is a binary format that edgestep does not read" : ""),
      key, guess);
}

}  // namespace edgestep
