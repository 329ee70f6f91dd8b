#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/types.h"

namespace edgestep {

/// The lines of a UTF-8 text file, plain or gzipped, with any of the three line endings.
class LineReader {
 public:
  static constexpr Index longest_line = Index{1} << 20;

  explicit LineReader(std::filesystem::path file);

  /// The line without its ending, until the next call; nothing at the end of the file.
  std::optional<std::string_view> next();
  /// Of the last line returned, from 1.
  Index number() const { return number_; }

 private:
  void refill();
  void check_encoding(std::string_view line) const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  bool at_end_ = false;
  Index number_ = 0;
};

/// Throws InputError, saying why, unless `file` can be read.
void require_readable(const std::filesystem::path& file);

}  // namespace edgestep
