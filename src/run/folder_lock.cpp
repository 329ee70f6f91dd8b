#include "run/folder_lock.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "edgestep/error.h"

namespace edgestep {

namespace fs = std::filesystem;

FolderLock::FolderLock(const Context& context, const fs::path& folder)
    : file_(absolute(folder) / ".edgestep-lock") {
  std::error_code ignored;
  for (fs::path part = file_.parent_path(); !exists(part, ignored); part = part.parent_path()) {
    outermost_created_ = part;
  }
  do {
    create_directories(folder, ignored);
  } while (!take(context));
}

bool FolderLock::take(const Context& context) {
  const std::string folder = file_.parent_path();
  descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw InputError(fmt::format("cannot write in {}: {}", folder, std::strerror(errno)));
  }
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      context.warn("{} cannot be locked ({}); see to it that no other run uses it", folder,
                   std::strerror(errno));
      return true;
    }
    close(descriptor_);
    throw InputError(fmt::format(
        "another run is using {}; wait for it, or set run.output to another folder", folder));
  }
  struct stat held {};
  struct stat named {};
  if (fstat(descriptor_, &held) == 0 && stat(file_.c_str(), &named) == 0 &&
      held.st_ino == named.st_ino) {
    return true;
  }
  close(descriptor_);
  return false;
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  close(descriptor_);
  if (outermost_created_.empty()) return;
  fs::path folder = file_.parent_path();
  while (rmdir(folder.c_str()) == 0 && folder != outermost_created_) folder = folder.parent_path();
}

}  // namespace edgestep
