#pragma once

#include <optional>

#include "base/types.h"
#include "formats/text/text_stream.h"

namespace edgestep {

/// The lines of a text, with any of the three line endings. Each is valid UTF-8.
class LineReader {
 public:
  static constexpr Index longest_line = Index{1} << 20;

  explicit LineReader(TextStream stream, Index lines_before = 0)
      : stream_(std::move(stream)), number_(lines_before) {}

  /// The line without its ending, until the next call; nothing at the end of the file.
  std::optional<std::string_view> next();
  /// Moves the next lines to `text`, until it has `bytes`, for a reader of that part. They are
  /// neither checked nor counted. Returns false at the end of the file.
  bool take_text(std::size_t bytes, std::string& text);

  /// The number of the last line returned, from 1.
  Index number() const { return number_; }
  const TextStream& stream() const { return stream_; }

  /// Names a line for messages, as in "edges.csv:12".
  std::string place(Index line) const;
  [[noreturn]] void fail(Index line, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const { fail(number_, cause); }

 private:
  struct Ending {
    std::size_t start = 0;
    std::size_t end = 0;
    bool follows_ascii = true;  ///< whether the search passed only ASCII, and no zero byte
  };

  /// Finds the first line ending from `from` on, and reads as far as that takes. It gives up after
  /// the longest line.
  Ending find_ending(std::size_t from);
  void check_encoding(std::string_view line) const;

  TextStream stream_;
  Index number_;
};

}  // namespace edgestep
