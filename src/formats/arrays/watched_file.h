#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>
#include <mutex>

#include "base/view.h"

namespace edgestep {

/// An input that is read for the length of a run, and so must stay as it was when this was made.
/// Any thread may call its functions. Every failure is an InputError.
class WatchedFile {
 public:
  explicit WatchedFile(std::filesystem::path file);

  /// Fails if the file has been written to, replaced or removed.
  void require_unchanged() const;
  /// Fills `bytes` from `address` on.
  void read(Index address, View<char> bytes) const;
  /// Gives back the descriptor, until the next read.
  void close() const;

 private:
  class Descriptor;

  std::shared_ptr<const Descriptor> descriptor() const;

  std::filesystem::path path_;
  struct stat first_seen_ {};
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Descriptor> descriptor_;
};

}  // namespace edgestep
