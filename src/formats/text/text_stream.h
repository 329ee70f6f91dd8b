#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "formats/byte_stream.h"

namespace edgestep {

/// A text file or standard input, plain or compressed, a block at a time and without its byte-order
/// mark. Text in another encoding, which that mark or the caller must name, comes as UTF-8. Every
/// failure is an InputError.
class TextStream {
 public:
  /// `key` is the file's place in the configuration, if it has one.
  explicit TextStream(std::filesystem::path file, std::string key = "", std::string encoding = "");

  /// A stream of `text` alone, which must outlast it. Its messages name this stream's file.
  TextStream part(std::string_view text) const;

  const std::filesystem::path& path() const { return path_; }
  const std::string& key() const { return key_; }
  /// The encoding that is being converted; empty if the bytes come as they are.
  const std::string& encoding() const { return encoding_; }

  /// What has been read and not consumed. It lasts until read_more().
  std::string_view text() const {
    std::string_view all = file_ ? std::string_view(buffer_) : part_;
    all.remove_prefix(consumed_);
    return all;
  }
  void consume(std::size_t bytes) { consumed_ += bytes; }

  /// Adds to text(), or returns false at the end.
  bool read_more();
  /// A guess of the whole text's size; 0 for no guess.
  Index expected_bytes() const { return file_ ? file_->expected_bytes() : 0; }

 private:
  TextStream() = default;

  void start_converting();
  void convert();

  std::filesystem::path path_;
  std::string key_;
  std::string encoding_;
  std::unique_ptr<ByteStream> file_;  ///< null for a part
  std::string_view part_;
  std::unique_ptr<void, int (*)(void*)> converter_{nullptr, nullptr};
  std::string unconverted_;
  std::string buffer_;
  std::size_t consumed_ = 0;
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace edgestep
