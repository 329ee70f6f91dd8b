#include "backend/modules.h"

#include <dlfcn.h>
#include <link.h>

namespace edgestep {

std::filesystem::path find_module(std::string_view name) {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_module), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool in_library = object != nullptr && *object->l_name != '\0';
  std::error_code ignored;
  const auto folder =
      std::filesystem::canonical(in_library ? object->l_name : "/proc/self/exe", ignored)
          .parent_path();
  const auto installed = (folder / EDGESTEP_LIBRARIES_FROM_PROGRAM / name).lexically_normal();
  return !exists(folder / name, ignored) && exists(installed, ignored) ? installed : folder / name;
}

}  // namespace edgestep
