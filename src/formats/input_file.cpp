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

std::string first_bytes(const std::filesystem::path& file, std::size_t count) {
  require_readable(file);
  if (!is_regular_file(file)) return "";
  std::string start(count, '\0');
  start.resize(
      std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool starts_with(const std::filesystem::path& file, std::string_view bytes) {
  return first_bytes(file, bytes.size()) == bytes;
}

}  // namespace edgestep
