#include "formats/text/text_stream.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <utility>

#include "base/text.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

using namespace std::string_view_literals;

std::string encoding_by_mark(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ? "UTF-16" : "";
}

}  // namespace

TextStream::TextStream(std::filesystem::path file, std::string key, std::string encoding)
    : path_(std::move(file)),
      key_(std::move(key)),
      encoding_(std::move(encoding)),
      file_(std::make_unique<ByteStream>(path_)),
      converter_(nullptr, iconv_close) {
  file_->append_block(buffer_);
  if (const std::string_view advice = recognise_binary(buffer_); !advice.empty()) {
    throw InputError(fmt::format("{}: expected text, but this is {}", path_.string(), advice));
  }
  if (encoding_.empty()) encoding_ = encoding_by_mark(buffer_);
  if (!encoding_.empty()) start_converting();
  if (text().starts_with(byte_order_mark)) consume(byte_order_mark.size());
}

TextStream TextStream::part(std::string_view text) const {
  TextStream part;
  part.path_ = path_;
  part.key_ = key_;
  part.part_ = text;
  return part;
}

void TextStream::start_converting() {
  iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw InputError(fmt::format("{}.encoding is {}, which is unknown; `iconv -l` lists the names",
                                 key_, quote(encoding_)));
  }
  converter_.reset(opened);
  std::swap(unconverted_, buffer_);
  convert();
}

/// Leaves a character that is not yet whole for the next call.
void TextStream::convert() {
  char* in = unconverted_.data();
  std::size_t in_left = unconverted_.size();
  std::size_t out_left = 4 * in_left;
  buffer_.resize(buffer_.size() + out_left);
  char* out = buffer_.data() + buffer_.size() - out_left;
  if (iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno != EINVAL) {
    throw InputError(
        fmt::format("{} is not valid {}; save it as UTF-8", path_.string(), encoding_));
  }
  buffer_.resize(buffer_.size() - out_left);
  unconverted_.erase(0, unconverted_.size() - in_left);
}

[[gnu::noinline]] bool TextStream::read_more() {
  if (!file_) return false;
  buffer_.erase(0, std::exchange(consumed_, 0));
  if (!converter_) return file_->append_block(buffer_);
  if (file_->append_block(unconverted_)) {
    convert();
    return true;
  }
  if (unconverted_.empty()) return false;
  throw InputError(fmt::format("{} ends within a character; copy it again", path_.string()));
}

}  // namespace edgestep
