// Preloaded, it makes every file system one without locks.
#include <cerrno>

extern "C" [[gnu::visibility("default")]] int flock(int /*descriptor*/, int /*operation*/) {
  errno = ENOLCK;
  return -1;
}
