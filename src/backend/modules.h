#pragma once

#include <filesystem>
#include <string_view>

namespace edgestep {

/// Where a module of this edgestep lies: beside the program or library that holds this code, as in
/// a build or a wheel, or else in the installation's library folder.
std::filesystem::path find_module(std::string_view name);

}  // namespace edgestep
