#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "runtime/archive.h"

namespace edgestep {

/// Which run a checkpoint belongs to.
struct RunIdentity {
  std::string settings;                       ///< as YAML
  std::map<std::string, Index> fingerprints;  ///< of the parts of the data, by name
};

/// Writes the file itself, not a temporary one. Throws Error for a number that is not finite.
/// Only the root writes; the other ranks send it their columns.
void write_checkpoint(Ranks& ranks, const std::filesystem::path& file, const RunIdentity& identity,
                      const std::function<void(Archive&)>& transfer);

/// Every failure of these is an InputError.
RunIdentity read_identity(const std::filesystem::path& path);
std::unique_ptr<Archive> open_checkpoint(const std::filesystem::path& file);

}  // namespace edgestep
