#include "formats/arrays/watched_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>

#include "edgestep/error.h"

namespace edgestep {
namespace {

[[noreturn]] void throw_unreadable(const std::filesystem::path& file, const char* cause) {
  throw InputError(fmt::format("cannot read {}: {}", file.string(), cause));
}

auto version_of(const struct stat& file) {
  return std::tuple(file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

}  // namespace

class WatchedFile::Descriptor {
 public:
  explicit Descriptor(const std::filesystem::path& file)
      : number_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) throw_unreadable(file, std::strerror(errno));
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

WatchedFile::WatchedFile(std::filesystem::path file) : path_(std::move(file)) {
  if (stat(path_.c_str(), &first_seen_) != 0) throw_unreadable(path_, std::strerror(errno));
}

void WatchedFile::require_unchanged() const {
  struct stat now {};
  const bool exists = stat(path_.c_str(), &now) == 0;
  if (!exists && errno != ENOENT) throw_unreadable(path_, std::strerror(errno));
  if (exists && version_of(now) == version_of(first_seen_)) return;
  const char* fate = !exists                             ? "removed"
                     : now.st_ino != first_seen_.st_ino  ? "replaced"
                     : now.st_size < first_seen_.st_size ? "cut short"
                                                         : "changed";
  throw InputError(fmt::format(
      "{} was {} while it was being read; put it back, and run the command again. A training goes "
      "on from its last checkpoint with --resume",
      path_.string(), fate));
}

std::shared_ptr<const WatchedFile::Descriptor> WatchedFile::descriptor() const {
  const std::scoped_lock lock(mutex_);
  if (!descriptor_) descriptor_ = std::make_shared<const Descriptor>(path_);
  return descriptor_;
}

void WatchedFile::read(Index address, View<char> bytes) const {
  const std::shared_ptr<const Descriptor> file = descriptor();
  for (Index done = 0; done < bytes.size;) {
    const Index count = pread(file->number(), &bytes[done], bytes.size - done, address + done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw_unreadable(path_, count < 0 ? std::strerror(errno) : "it ends too soon");
    done += count;
  }
}

void WatchedFile::close() const {
  const std::scoped_lock lock(mutex_);
  descriptor_.reset();
}

}  // namespace edgestep
