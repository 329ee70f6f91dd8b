// What the machine, and the control groups of a container or a Slurm job, allow this process.
#pragma once

#include <filesystem>
#include <optional>

#include "base/types.h"

namespace edgestep {

struct GroupLimits {
  std::optional<double> cores;
  std::optional<Index> memory_bytes;
};

/// The strictest among the process's groups and their ancestors, in either version of cgroups.
GroupLimits read_group_limits(const std::filesystem::path& root = "/");

int cores_by_affinity();
int usable_cores();
Index usable_memory_bytes();

}  // namespace edgestep
