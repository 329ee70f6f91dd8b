#include "formats/input_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace edgestep {

void require_readable(const std::filesystem::path& file) {
  if (file != standard_input && access(file.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  }
  if (is_directory(file)) {
    throw InputError(fmt::format("cannot read {}: it is a folder, not a file", file.string()));
  }
}

std::string read_bytes(const std::filesystem::path& file) {
  require_readable(file);
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

bool starts_with(const std::filesystem::path& file, std::string_view bytes) {
  require_readable(file);
  if (!is_regular_file(file)) return false;
  std::string start(bytes.size(), '\0');
  return std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)) &&
         start == bytes;
}

}  // namespace edgestep
