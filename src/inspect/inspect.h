#pragma once

#include <filesystem>

#include "edgestep/doctor.h"
#include "runtime/context.h"

namespace edgestep {

/// What inspect() returns.
std::string draft_configuration(const Context& context, const std::filesystem::path& file);

/// What doctor() returns.
Diagnosis diagnose(const Context& context, Index timed_nodes);

}  // namespace edgestep
