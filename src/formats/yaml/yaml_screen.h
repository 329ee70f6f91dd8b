#pragma once

#include <string>

namespace edgestep {

/// Throws YAML::Exception for what yaml-cpp would misread, or load without end: tabs that indent,
/// brackets by the thousand, and documents after the first.
void screen_yaml(const std::string& text);

}  // namespace edgestep
