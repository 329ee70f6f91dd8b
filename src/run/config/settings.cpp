#include "run/config/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "run/config/codec.h"

namespace edgestep {

std::vector<Value> parse_settings(const Options& options) {
  std::vector<Value> assignments(options.settings.size());
  std::transform(options.settings.begin(), options.settings.end(), assignments.begin(),
                 parse_assignment);
  return assignments;
}

std::filesystem::path resolve_path(const std::filesystem::path& argument) {
  if (auto path = codec::path().parse(path_argument("", argument))) return *path;
  throw InputError(fmt::format("expected a path, but found {}", quote(argument.native())));
}

}  // namespace edgestep
