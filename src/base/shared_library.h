#pragma once

#include <dlfcn.h>

namespace edgestep {

/// A library that a machine may lack. Once loaded it stays, since drivers resent being unloaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {}

  bool is_loaded() const { return handle_ != nullptr; }

  /// Whether the C function exists and returns 0. The arguments must have its exact types.
  template <class... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    void* const address = is_loaded() ? dlsym(handle_, function) : nullptr;
    return address != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) == 0;
  }

 private:
  void* handle_;
};

}  // namespace edgestep
