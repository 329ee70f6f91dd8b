#include "run/run_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "edgestep/error.h"
#include "formats/arrays/array_source.h"
#include "formats/hdf5/own_file.h"
#include "formats/input_file.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

/// Tells a run's config.yaml from one that the user wrote.
constexpr std::string_view config_heading = "# Written by edgestep: every setting of this run.";

constexpr std::array names{"config.yaml", "metrics.json",   "embeddings.h5", "model.h5",
                           "split.npz",   "predictions.h5", "checkpoint.h5", "report.html"};

}  // namespace

RunFolder::RunFolder(const Context& context, std::filesystem::path folder,
                     std::vector<RunFile> results, const Options& options)
    : folder_(std::move(folder)), written_(std::move(results)) {
  if (options.resume && options.overwrite)
    throw InputError("--resume cannot be used with --overwrite; keep one");
  if (!context.ranks().is_root()) return;
  if (!options.dry_run) lock_.emplace(context, folder_);
  written_.insert(written_.end(),
                  {RunFile::checkpoint, RunFile::config, RunFile::metrics, RunFile::report});
  for (const RunFile file : written_) {
    std::error_code ignored;
    if (!is_regular_file((*this)[file], ignored) || is_own(file)) continue;
    throw InputError(
        fmt::format("the run would replace {}, which edgestep did not write; move it, or set "
                    "run.output to another folder",
                    (*this)[file].string()));
  }
  check_output(events() / "events", true);
  // Results without a record came from elsewhere, so there is nothing to resume.
  const bool resumes = options.resume && (is_own(RunFile::metrics) || is_own(RunFile::checkpoint));
  for (const auto& file : files_at_stake()) {
    // A run that was killed before its first checkpoint leaves only its report.
    const bool is_view = options.resume && file == (*this)[RunFile::report];
    if (std::error_code ignored;
        exists(file, ignored) && !is_view && !options.overwrite && !resumes && !options.dry_run) {
      if (options.resume) check_output(file, false);
      throw InputError(fmt::format(
          "{} holds an earlier run; pass --resume to go on with it, or --overwrite to replace it",
          folder_.string()));
    }
    check_output(file, true);
    if (lock_) remove_leftovers(file);
  }
}

std::filesystem::path RunFolder::operator[](RunFile file) const {
  return folder_ / names.at(static_cast<std::size_t>(file));
}

bool RunFolder::is_own(RunFile file) const {
  const std::filesystem::path path = (*this)[file];
  if (std::error_code ignored; !is_regular_file(path, ignored)) return false;
  try {
    const auto has_near_start = [&](std::string_view mark) {
      return first_bytes(path, 128).find(mark) != std::string::npos;
    };
    if (file == RunFile::config) return starts_with(path, config_heading);
    if (file == RunFile::report) return has_near_start("<!-- Written by edgestep");
    if (file == RunFile::metrics) return has_near_start("\"edgestep_version\"");
    if (file == RunFile::split) return open_array_source(path)->has("format_version");
    return own_format(path) == path.stem();
  } catch (const InputError&) {
    return false;
  }
}

std::vector<RunFile> RunFolder::outdated() const {
  std::vector<RunFile> files;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto file = static_cast<RunFile>(i);
    if (std::count(written_.begin(), written_.end(), file) == 0 && is_own(file))
      files.push_back(file);
  }
  return files;
}

std::vector<std::filesystem::path> RunFolder::files_at_stake() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& files : {written_, outdated()}) {
    for (const RunFile file : files) paths.push_back((*this)[file]);
  }
  return paths;
}

void RunFolder::leave_out(RunFile result) { std::erase(written_, result); }

void RunFolder::write_record(std::string_view metrics_text) const {
  for (const RunFile file : outdated()) remove((*this)[file]);
  write_text((*this)[RunFile::metrics], metrics_text);
}

// An earlier record says "finished" until metrics.json is replaced, so that goes first.
void RunFolder::write_status(std::string_view config_text, std::string_view metrics_text) const {
  write_text((*this)[RunFile::metrics], metrics_text);
  write_text((*this)[RunFile::config], fmt::format("{}\n{}", config_heading, config_text));
}

}  // namespace edgestep
