#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "run/config/records.h"
#include "runtime/archive.h"

namespace edgestep {

/// A checksum of each part of a run's data, by name.
using Fingerprints = std::map<std::string, Index>;

/// Says which run a checkpoint belongs to.
struct RunIdentity {
  std::string settings;  ///< as YAML
  Fingerprints fingerprints;
};

/// Writes the file itself, not a temporary one. Throws Error for a number that is not finite.
/// Only the root writes; the other ranks send it their rows.
void write_checkpoint(Ranks& ranks, const std::filesystem::path& file, const RunIdentity& identity,
                      const std::string& phase, const std::function<void(Archive&)>& transfer);

/// A checkpoint that has been opened, and has the current version. Every failure is an InputError.
struct Checkpoint {
  explicit Checkpoint(const std::filesystem::path& path);

  /// The state of the phase under way.
  std::unique_ptr<Archive> open_state() const;

  std::filesystem::path file;
  Record record;
  Fingerprints fingerprints;
  std::string phase;  ///< empty for the run's first, whatever its name is

  // The upgrade steps in checkpoint_upgrades.cpp change the state through these.
  std::map<std::string, double> replaced;  ///< single numbers that overrule the file's
  /// Reading a name that begins with one of these leaves its value as it is.
  std::vector<std::string> unrecorded;
  bool repeats_first_phase = false;  ///< whether that phase's result must be found again
  std::string note;                  ///< for the user who resumes
};

}  // namespace edgestep
