#pragma once

#include <string>
#include <string_view>

namespace edgestep {

/// The keys that a command such as "train" takes, for its --help.
std::string describe_keys(std::string_view command);

}  // namespace edgestep
