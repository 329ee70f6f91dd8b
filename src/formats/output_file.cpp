#include "formats/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "base/heartbeat.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "formats/tables/table_writer.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_system_error() { throw WriteFailure(std::strerror(errno)); }

void sync_to_disk(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_system_error();
  const int cause = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  // Some file systems cannot sync a folder.
  if (cause != 0 && cause != EINVAL) throw WriteFailure(std::strerror(cause));
}

/// Sends a growing file to the disk until it is stopped. The system would leave all of it in memory
/// for the final sync, which reports any failure.
void write_behind(const std::stop_token& stop, const fs::path& file) {
  constexpr std::uintmax_t least_bytes = 8 << 20;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any pause;
  const auto is_stopped = [&] { return stop.stop_requested(); };
  for (std::uintmax_t sent = 0;
       !pause.wait_for(lock, stop, std::chrono::milliseconds(20), is_stopped);) {
    std::error_code absent;
    const std::uintmax_t size = file_size(file, absent);
    if (absent || size < sent + least_bytes) continue;
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(descriptor);
    sent = size;
  }
}

/// A link stays, and the file that it leads to is replaced.
fs::path target_of(const fs::path& file) {
  std::error_code unknown;
  return is_symlink(file, unknown) ? fs::weakly_canonical(file.parent_path() / read_symlink(file))
                                   : file;
}

/// Temporary files are called .edgestep-THREAD-NAME.
void remove_temporaries(const fs::path& file, bool (*is_gone)(pid_t writer)) {
  constexpr std::string_view start = ".edgestep-";
  const std::string end = '-' + file.filename().string();
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(fs::absolute(target_of(file)).parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(start) || !name.ends_with(end)) continue;
    const auto writer =
        parse_number<pid_t>(name.substr(start.size(), name.size() - start.size() - end.size()));
    if (writer > 0 && is_gone(writer.value_or(0))) fs::remove(entry, ignored);
  }
}

}  // namespace

void check_output(const fs::path& file, bool overwrite) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
  };
  std::error_code ignored;
  if (file == standard_output) refuse("this result is not one text, so it needs a file");
  if (!file.has_filename()) refuse("expected the name of a file");
  if (fs::exists(file, ignored)) {
    if (!fs::is_regular_file(file)) refuse("it is not an ordinary file; choose another name");
    if (!overwrite) refuse("it already exists; pass --overwrite to replace it");
  }
  fs::path folder = fs::absolute(file).parent_path();
  while (!fs::exists(folder, ignored)) folder = folder.parent_path();
  if (!fs::is_directory(folder)) refuse(folder.string() + " is not a folder");

  // Permissions do not tell of read-only mounts and the like, but creating a file does.
  std::string trial = folder / ".edgestep-XXXXXX";
  const int descriptor = mkstemp(trial.data());
  if (descriptor < 0) refuse(fmt::format("{}: {}", folder.string(), std::strerror(errno)));
  close(descriptor);
  fs::remove(trial, ignored);
  remove_temporaries(file, [](pid_t writer) { return kill(writer, 0) != 0 && errno == ESRCH; });
}

void check_text_output(const fs::path& file, bool overwrite) {
  if (file != standard_output) check_output(file, overwrite);
}

void check_distinct(const fs::path& input, const fs::path& output) {
  std::error_code ignored;
  if (is_directory(input, ignored) && has_parquet_extension(output) &&
      !fs::relative(output, input, ignored).native().starts_with("..")) {
    throw InputError(fmt::format(
        "cannot write {}: it would become a part of the input {}; choose another folder",
        output.string(), input.string()));
  }
  if (output == standard_output) return;
  if (!input.empty() && fs::weakly_canonical(fs::absolute(input), ignored) ==
                            fs::weakly_canonical(fs::absolute(output), ignored)) {
    throw InputError(
        fmt::format("cannot write {}: this command uses that file for something else; "
                    "choose another name",
                    output.string()));
  }
}

void write_output(const fs::path& file, const std::function<void(const fs::path&)>& write) {
  if (file == standard_output) return write(file);
  std::error_code unknown;
  const fs::path target = target_of(file);
  const fs::path folder = fs::absolute(target).parent_path();
  const fs::path temporary =
      folder / fmt::format(".edgestep-{}-{}", gettid(), file.filename().string());
  try {
    fs::create_directories(folder);
    {
      const std::jthread sender(write_behind, temporary);
      write(temporary);
    }
    sync_to_disk(temporary);
    // Some file systems have no modes.
    if (const fs::file_status earlier = status(target, unknown); exists(earlier))
      permissions(temporary, earlier.permissions(), unknown);
    fs::rename(temporary, target);
    sync_to_disk(folder);
  } catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    // The function that fills the file may fail for its own reasons, which is no failure to write.
    const bool is_ours = dynamic_cast<const Error*>(&error) != nullptr;
    if (is_ours ? dynamic_cast<const WriteFailure*>(&error) == nullptr
                : dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
      throw;
    throw Error(fmt::format("cannot write {}: {}", file.string(), error.what()));
  }
}

void remove_leftovers(const fs::path& file) {
  remove_temporaries(file, [](pid_t /*writer*/) { return true; });
}

void move_output(const fs::path& finished, const fs::path& file) {
  // The finished file stays where it is until the move is complete. A link may lead to another file
  // system.
  write_output(file, [&](const fs::path& temporary) {
    std::error_code failure;
    create_hard_link(finished, temporary, failure);
    if (failure) copy_file(finished, temporary, fs::copy_options::overwrite_existing);
  });
  remove(finished);
  remove_leftovers(file);
}

void write_text(const fs::path& file, std::string_view text) {
  write_output(file, [&](const fs::path& temporary) {
    TextWriter writer(temporary);
    writer.write(text);
    writer.close();
  });
}

bool has_hdf5_extension(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".h5" || extension == ".hdf5";
}

TextWriter::TextWriter(const fs::path& file)
    : file_(file == standard_output
                ? gzdopen(dup(STDOUT_FILENO), "wbT")
                : gzopen(file.c_str(), file.extension() == ".gz" ? "wb" : "wbT"),
            gzclose) {
  if (!file_) throw_system_error();
  gzbuffer(file_.get(), 1U << 18);
}

void TextWriter::write(std::string_view text) {
  heartbeat_in_loop(++writes_);
  if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) throw_system_error();
}

void TextWriter::close() {
  if (gzclose(file_.release()) != Z_OK) throw_system_error();
}

}  // namespace edgestep
