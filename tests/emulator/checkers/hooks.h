// The entry from instrumented code into the checker of the hooks build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace edgestep::emulator {

enum class Access { read, write, atomic };

inline std::size_t offset_in(std::span<const std::byte> range, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(range.data());
}

inline bool contains(std::span<const std::byte> range, const void* address) {
  return offset_in(range, address) < range.size();
}

/// The stack of the kernel thread that is running. Empty while the emulator's own code runs, since
/// the linker may have given it instrumented copies of inline functions.
[[gnu::visibility("hidden")]] extern std::span<const std::byte> device_stack;

/// `place` is in the code that makes the access.
void check_access(Access access, const void* address, std::size_t bytes, const void* place);

/// Checks an access if device code makes it, unless it is to a local variable.
[[gnu::always_inline]] inline void observe(Access access, const void* address, std::size_t bytes) {
  if (contains(device_stack, __builtin_frame_address(0)) && !contains(device_stack, address)) {
    check_access(access, address, bytes, __builtin_return_address(0));
  }
}

}  // namespace edgestep::emulator
