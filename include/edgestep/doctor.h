#pragma once

#include <cstdint>
#include <string>

#include "edgestep/error.h"

#pragma GCC visibility push(default)
namespace edgestep {

struct Diagnosis {
  bool passed = false;  ///< whether every device that can be used computes correctly
  std::string text;
  std::string json;
};

/// Describes the machine, and runs every operation on each device against the CPU's portable code.
/// If `timed_nodes` is above 0, it also times each on that many nodes. Run no other job meanwhile.
Diagnosis doctor(std::int64_t timed_nodes = 0);

}  // namespace edgestep
#pragma GCC visibility pop
