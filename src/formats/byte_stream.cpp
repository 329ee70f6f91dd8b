// zlib undoes gzip and passes anything else on, because libarchive does not check gzip's checksum.
// libzstd undoes zstd, because libarchive refuses the long windows of `zstd --long`.
#include "formats/byte_stream.h"

#include <archive.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <future>
#include <thread>
#include <utility>

#include "base/heartbeat.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

constexpr unsigned block_bytes = 1U << 16;

InputError damaged(const std::filesystem::path& file, std::string_view compression,
                   const char* reason) {
  return InputError{fmt::format(
      "cannot read {}: its {} data is cut short or damaged{}; copy or compress it again",
      file.string(), compression, reason != nullptr ? fmt::format(" ({})", reason) : "")};
}

}  // namespace

class ByteStream::GzipFile {
 public:
  explicit GzipFile(std::filesystem::path file)
      : path_(std::move(file)),
        size_(is_regular_file(path_) ? static_cast<Index>(file_size(path_)) : -1) {}

  /// The file's size, or -1 for a pipe.
  Index size() const { return size_; }
  Index position() const { return gzoffset(file_.get()); }

  /// The first call opens the file, since opening a pipe can wait too.
  std::string_view read() {
    if (!file_)
      file_.reset(path_ == standard_input ? gzdopen(dup(STDIN_FILENO), "rb")
                                          : gzopen(path_.c_str(), "rb"));
    if (!file_) throw InputError(fmt::format("cannot open {}", path_.string()));
    const int count = gzread(file_.get(), block_.data(), block_bytes);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO)
      throw InputError(fmt::format("cannot read {}: {}", path_.string(), std::strerror(errno)));
    if (count < 0 || status != Z_OK) throw damaged(path_, "gzip", zError(status));
    return {block_.data(), static_cast<std::size_t>(count)};
  }

 private:
  std::filesystem::path path_;
  Index size_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::string block_ = std::string(block_bytes, '\0');
};

class ByteStream::ZstdFrames {
 public:
  /// A frame for other programs to skip may come first, as pzstd writes one.
  static bool start(std::string_view bytes) {
    std::uint32_t magic = 0;
    bytes.copy(reinterpret_cast<char*>(&magic), sizeof(magic));
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  }

  explicit ZstdFrames(std::string_view first) : in_{first.data(), first.size(), 0} {
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::string_view read(ByteStream& stream) {
    ZSTD_outBuffer out{block_.data(), block_.size(), 0};
    while (out.pos == 0) {
      if (in_.pos == in_.size) {
        const std::string_view stored = stream.next_stored_block();
        in_ = {stored.data(), stored.size(), 0};
      }
      if (in_.size == 0 && wanted_ == 0) break;
      wanted_ = ZSTD_decompressStream(context_.get(), &out, &in_);
      if (ZSTD_isError(wanted_) != 0)
        throw damaged(stream.path_, "zstd", ZSTD_getErrorName(wanted_));
      if (in_.size == 0 && out.pos == 0)
        throw damaged(stream.path_, "zstd", "it ends within a frame");
    }
    return {block_.data(), out.pos};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx};
  ZSTD_inBuffer in_;
  std::size_t wanted_ = 0;  ///< 0 between frames
  std::string block_ = std::string(block_bytes, '\0');
};

ByteStream::ByteStream(std::filesystem::path file)
    : path_(std::move(file)), archive_(archive_read_new(), archive_read_free) {
  require_readable(path_);
  file_ = std::make_shared<GzipFile>(path_);
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_format_empty, archive_read_support_format_raw})
    support(archive_.get());
  const auto read = [](archive* /*unused*/, void* stream, const void** bytes) -> la_ssize_t {
    auto& self = *static_cast<ByteStream*>(stream);
    try {
      const std::string_view block = self.next_block();
      *bytes = block.data();
      return std::ssize(block);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  if (archive_read_open(archive_.get(), this, nullptr, read, nullptr) != ARCHIVE_OK) fail();
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  has_ended_ = status == ARCHIVE_EOF;
  if (failure_ || (status != ARCHIVE_OK && !has_ended_)) fail();
}

ByteStream::~ByteStream() = default;

void ByteStream::fail() const {
  if (failure_) std::rethrow_exception(failure_);
  throw damaged(path_, "compressed", archive_error_string(archive_.get()));
}

std::string_view ByteStream::next_block() {
  if (zstd_) return zstd_->read(*this);
  const std::string_view block = next_stored_block();
  if (std::exchange(has_begun_, true) || !ZstdFrames::start(block)) return block;
  zstd_ = std::make_unique<ZstdFrames>(block);
  return zstd_->read(*this);
}

std::string_view ByteStream::next_stored_block() {
  if (file_->size() >= 0) {
    const std::string_view block = file_->read();
    heartbeat(file_->position(), file_->size());
    return block;
  }
  // A pipe may stall for good, so the wait runs on a thread of its own, which a job that stops can
  // leave behind.
  std::packaged_task<std::string_view()> task([file = file_] { return file->read(); });
  std::future<std::string_view> block = task.get_future();
  std::thread(std::move(task)).detach();
  do {
    heartbeat();
  } while (block.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
  return block.get();
}

bool ByteStream::append_block(std::string& bytes) {
  if (has_ended_) return false;
  const std::size_t kept = bytes.size();
  bytes.resize(kept + block_bytes);
  const la_ssize_t count = archive_read_data(archive_.get(), bytes.data() + kept, block_bytes);
  if (count < 0 || failure_) fail();
  bytes.resize(kept + count);
  given_bytes_ += count;
  has_ended_ = count == 0;
  heartbeat();
  return !has_ended_;
}

Index ByteStream::expected_bytes() const {
  if (file_->size() <= 0 || file_->position() <= 0) return 0;
  const double share = static_cast<double>(file_->position()) / static_cast<double>(file_->size());
  return static_cast<Index>(static_cast<double>(given_bytes_) / share);
}

}  // namespace edgestep
