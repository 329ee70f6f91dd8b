#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "edgestep/train.h"
#include "run/folder_lock.h"

namespace edgestep {

enum class RunFile { config, metrics, embeddings, model, split, predictions, checkpoint, report };

/// Where `train` puts its results. An earlier run's files stay whole until the new ones replace
/// them, and files that edgestep did not write are never touched.
class RunFolder {
 public:
  /// Throws InputError unless the results and their record may be written. Except in a dry run, it
  /// holds the folder's lock. Ranks other than the root only read, and check nothing.
  RunFolder(const Context& context, std::filesystem::path folder, std::vector<RunFile> results,
            const Options& options);

  std::filesystem::path operator[](RunFile file) const;
  std::filesystem::path events() const { return folder_ / "tensorboard"; }

  /// Those that the run may write or remove, and so must not read.
  std::vector<std::filesystem::path> files_at_stake() const;

  /// For a result that the run turns out not to have: an earlier run's would pass for it.
  void leave_out(RunFile result);
  /// Writes config.yaml, and a metrics.json for a run that has not finished.
  void write_status(std::string_view config_text, std::string_view metrics_text) const;
  /// Call last: metrics.json is what says that the run finished. Removes an earlier run's other
  /// results.
  void write_record(std::string_view metrics_text) const;

 private:
  /// Whether the file exists, and edgestep wrote it.
  bool is_own(RunFile file) const;
  std::vector<RunFile> outdated() const;

  std::filesystem::path folder_;
  std::vector<RunFile> written_;
  std::optional<FolderLock> lock_;
};

}  // namespace edgestep
