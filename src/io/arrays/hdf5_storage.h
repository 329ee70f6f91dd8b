// How a dataset's values lie in its file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/arrays/hdf5.h"

namespace edgestep {

/// Why its values cannot be read, if that can be told beforehand: a plugin or a file is missing.
std::optional<std::string> find_obstacle(hid_t dataset, const std::filesystem::path& file);

/// Why it should not be read whole: it claims far more than the file stores.
std::optional<std::string> find_false_claim(hid_t dataset);

struct ChunkCache {
  Index chunk_rows = 1;  ///< above 1 if chunks must be decoded whole
  Index bytes = 0;
};

/// The cache with which reading in order decodes each chunk once; empty if the default will do.
std::optional<ChunkCache> fit_chunk_cache(hid_t dataset);

}  // namespace edgestep
