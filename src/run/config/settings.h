#pragma once

#include "edgestep/train.h"
#include "formats/yaml/value.h"

namespace edgestep {

/// A YAML document, and the assignments that follow it.
struct Settings {
  Value document;
  std::vector<Value> assignments;
};

std::vector<Value> parse_settings(const Options& options);

/// As a configuration would have an argument: absolute, and with "-" for standard input.
std::filesystem::path resolve_path(const std::filesystem::path& argument);

}  // namespace edgestep
