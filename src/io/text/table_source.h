#pragma once

#include <filesystem>
#include <optional>

namespace edgestep {

/// A text table. What is not given is detected.
struct TableSource {
  std::filesystem::path file;
  std::optional<char> delimiter;
  std::optional<bool> header;
};

}  // namespace edgestep
