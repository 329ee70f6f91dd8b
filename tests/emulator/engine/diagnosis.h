// How the emulator reports a bug. What CUDA would report too is refused with CUDA's status; what
// a GPU would get silently wrong aborts.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

namespace edgestep::emulator {

/// Names the device work in progress, for as long as it lives, in any report.
class Activity {
 public:
  enum class Kind { kernel, library_call };

  Activity(Kind kind, const char* name);
  ~Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
};

void print_report(const std::string& message);
[[noreturn]] void abort_with(const std::string& message);

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  abort_with(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Prints the reason, which a status alone cannot carry, and returns the status.
template <class Status, class... Arguments>
Status refuse(Status status, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  print_report(fmt::format(format, std::forward<Arguments>(arguments)...));
  return status;
}

/// Explains faults in device memory, and adds the kernel and thread to the sanitizers' reports
/// and to failed assertions. Earlier handlers still run.
void install_signal_handlers();

}  // namespace edgestep::emulator
