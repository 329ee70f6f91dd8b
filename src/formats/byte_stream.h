#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <string>

#include "base/types.h"

struct archive;

namespace edgestep {

/// The bytes of a file or a pipe, without any compression by gzip, bzip2, xz or zstd. Every failure
/// is an InputError.
class ByteStream {
 public:
  explicit ByteStream(std::filesystem::path file);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  /// Appends the next 64 KiB, or what is left, and returns false if that is nothing.
  bool append_block(std::string& bytes);
  /// A guess of how many bytes there are in all, from those read so far; 0 for a pipe.
  Index expected_bytes() const;

 private:
  class GzipFile;
  class ZstdFrames;

  std::string_view next_stored_block();
  /// The next block of input for libarchive.
  std::string_view next_block();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::shared_ptr<GzipFile> file_;
  std::unique_ptr<ZstdFrames> zstd_;
  bool has_begun_ = false;
  /// An exception waits here, since it must not pass through libarchive.
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool has_ended_ = false;
  Index given_bytes_ = 0;
};

}  // namespace edgestep
