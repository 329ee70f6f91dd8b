// The formats that can be opened as an ArraySource.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "formats/arrays/array_source.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "formats/arrays/safetensors.h"
#include "formats/hdf5/hdf5_source.h"
#include "formats/input_file.h"
#include "formats/parquet/parquet_source.h"
#include "formats/sqlite/sqlite_source.h"
#include "formats/tables/held_arrays.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

struct ArrayFormat {
  std::string_view name;
  bool (*recognises)(const fs::path& file);  ///< judges by the contents
  std::unique_ptr<ArraySource> (*open)(const fs::path& file,
                                       const std::shared_ptr<SlabCache>& cache);
};

std::unique_ptr<ArraySource> open_hdf5(const fs::path& file,
                                       const std::shared_ptr<SlabCache>& cache) {
  return std::make_unique<Hdf5Source>(file, cache);
}

/// Opens a format that has no slabs, and so needs no cache.
template <auto Open>
std::unique_ptr<ArraySource> uncached(const fs::path& file,
                                      const std::shared_ptr<SlabCache>& /*cache*/) {
  return Open(file);
}

// Parquet comes first, since only it can be a folder.
constexpr std::array array_formats{
    ArrayFormat{"Parquet", is_parquet, open_parquet},
    ArrayFormat{"SQLite", is_sqlite, open_sqlite},
    ArrayFormat{"HDF5", is_hdf5, open_hdf5},
    ArrayFormat{"npz", is_npz, uncached<open_npz>},
    ArrayFormat{"npy", is_npy, uncached<open_npy>},
    ArrayFormat{"safetensors", is_safetensors, uncached<open_safetensors>}};

}  // namespace

bool holds_arrays(const fs::path& file) {
  return is_in_memory(file) || std::ranges::any_of(array_formats, [&](const ArrayFormat& format) {
           return format.recognises(file);
         });
}

std::unique_ptr<ArraySource> open_array_source(const fs::path& file, const Context& context,
                                               const std::shared_ptr<SlabCache>& cache) {
  if (is_in_memory(file)) return open_held(context, file);
  std::vector<std::string_view> names;
  for (const ArrayFormat& format : array_formats) {
    if (format.recognises(file)) return format.open(file, cache);
    names.push_back(format.name);
  }
  if (const std::string_view advice = recognise_binary(first_bytes(file, 32)); !advice.empty())
    throw InputError(fmt::format("{} is {}", file.string(), advice));
  throw InputError(fmt::format("{} holds no arrays in any of these formats: {}", file.string(),
                               fmt::join(names, ", ")));
}

}  // namespace edgestep
