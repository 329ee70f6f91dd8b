#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace edgestep {

/// A text table. What is not given is detected.
struct TableSource {
  std::filesystem::path file;
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<Index> skip;  ///< lines before the table
  std::optional<bool> comments;
  std::optional<char> decimal;
  std::string encoding;  ///< as iconv names it
};

/// A column to read. Unless `given`, it is the one that the header calls by a usual name, or else
/// the first that is left.
struct Column {
  std::string role;   ///< for messages: "source"
  std::string given;  ///< a name in any letter case, or a number from 0
  std::vector<std::string_view> usual_names;
  bool may_be_empty = false;
  bool ends_pair = false;  ///< whether it is the second of a pair of ids
};

}  // namespace edgestep
