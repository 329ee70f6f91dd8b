#include "io/line_reader.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "edgestep/error.h"

namespace edgestep {
namespace {

bool is_utf8(std::string_view text) {
  int continuations = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (((byte & 0xC0) == 0x80) != (continuations > 0)) return false;
    if (byte == 0 || byte == 0xC0 || byte == 0xC1 || byte > 0xF4) return false;
    continuations = byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : byte >= 0xC0 ? 1 : continuations - 1;
    continuations = std::max(continuations, 0);
  }
  return continuations == 0;
}

}  // namespace

void require_readable(const std::filesystem::path& file) {
  if (access(file.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  }
  if (is_directory(file)) {
    throw InputError(fmt::format("cannot read {}: it is a folder, not a file", file.string()));
  }
}

LineReader::LineReader(std::filesystem::path file)
    : path_(std::move(file)), file_(nullptr, gzclose), buffer_(2 * longest_line) {
  require_readable(path_);
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) throw InputError(fmt::format("cannot open {}", path_.string()));
  refill();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (unread_.starts_with(byte_order_mark)) unread_.remove_prefix(byte_order_mark.size());
}

void LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const auto wanted = static_cast<unsigned>(buffer_.size() - kept);
  const int got = gzread(file_.get(), buffer_.data() + kept, wanted);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (got < 0 || status != Z_OK) {
    throw InputError(fmt::format(
        "cannot read {}: {}", path_.string(),
        status == Z_ERRNO ? std::strerror(errno)
                          : "its gzip data is cut short or damaged; copy or compress it again"));
  }
  at_end_ = static_cast<unsigned>(got) < wanted;
  unread_ = {buffer_.data(), kept + got};
}

std::optional<std::string_view> LineReader::next() {
  // With this much in the buffer, a line of legal length and its whole ending are there.
  if (!at_end_ && std::ssize(unread_) < longest_line + 2) refill();
  if (unread_.empty()) return std::nullopt;
  ++number_;

  bool plain = true;
  std::size_t length = 0;
  for (; length < unread_.size() && unread_[length] != '\n' && unread_[length] != '\r'; ++length) {
    plain &= static_cast<signed char>(unread_[length]) > 0;
  }
  const std::string_view line = unread_.substr(0, length);
  if (std::ssize(line) > longest_line) {
    throw InputError(fmt::format("{}:{}: the line is longer than 1 MiB; expected a row a line",
                                 path_.string(), number_));
  }
  if (!plain) check_encoding(line);
  unread_.remove_prefix(length);
  unread_.remove_prefix(unread_.starts_with("\r\n") ? 2 : unread_.empty() ? 0 : 1);
  return line;
}

void LineReader::check_encoding(std::string_view line) const {
  if (is_utf8(line)) return;
  const bool utf16 = line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF");
  throw InputError(fmt::format("{}:{}: this is {}; save the file as UTF-8 text", path_.string(),
                               number_, utf16 ? "UTF-16" : "not UTF-8 text"));
}

}  // namespace edgestep
