#include "runtime/limits.h"

#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace edgestep {
namespace {

namespace fs = std::filesystem;

template <class T>
void lower(std::optional<T>& limit, T other) {
  if (other > 0) limit = std::min(limit.value_or(other), other);
}

/// A file that is absent, or says "max" or -1, sets no limit.
void read_folder(const fs::path& group, GroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (Index bytes = 0; std::ifstream(group / name) >> bytes) lower(limits.memory_bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period ||
      (std::ifstream(group / "cpu.cfs_quota_us") >> quota &&
       std::ifstream(group / "cpu.cfs_period_us") >> period)) {
    lower(limits.cores, quota / period);
  }
}

/// Each job asks, and a question from Python may take less time than reading those files.
const GroupLimits& own_limits() {
  static const GroupLimits limits = read_group_limits();
  return limits;
}

}  // namespace

GroupLimits read_group_limits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers.
  for (std::string number, controllers, path; getline(groups, number, ':') &&
                                              getline(groups, controllers, ':') &&
                                              getline(groups, path);) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    read_folder(group, limits);
    for (const fs::path& part : fs::path(path).relative_path()) read_folder(group /= part, limits);
  }
  return limits;
}

int cores_by_affinity() { return tbb::info::default_concurrency(); }

int usable_cores() {
  const double quota = own_limits().cores.value_or(INFINITY);
  return static_cast<int>(std::min<double>(std::ceil(quota), cores_by_affinity()));
}

Index usable_memory_bytes() {
  return std::min(own_limits().memory_bytes.value_or(INT64_MAX),
                  sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace edgestep
