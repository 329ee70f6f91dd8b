#include "io/arrays/hdf5_storage.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/text.h"
#include "io/arrays/hdf5_lzf.h"

namespace edgestep {
namespace {

std::optional<std::string> find_missing_plugin(hid_t creation) {
  static const std::map<H5Z_filter_t, const char*> known{
      {307, "bzip2"},        {32001, "Blosc"},     {32004, "LZ4"},
      {32008, "bitshuffle"}, {32015, "Zstandard"}, {32026, "Blosc2"}};
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter == lzf_filter) provide_lzf_filter();
    if (H5Zfilter_avail(filter) > 0) continue;
    const auto name = known.find(filter);
    return fmt::format(
        "it needs HDF5's plugin for {}filter {}; install that{}, or set HDF5_PLUGIN_PATH to its "
        "folder",
        name != known.end() ? name->second + std::string(", ") : "", filter,
        filter == 32001 ? " (Debian's hdf5-filter-plugin-blosc-serial)" : "");
  }
  return std::nullopt;
}

/// The library would fill that file's part of a virtual dataset with zeros, in silence.
std::optional<std::string> find_missing_part(hid_t creation, const std::filesystem::path& file) {
  std::size_t parts = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &parts);
  for (std::size_t i = 0; i < parts; ++i) {
    char name[4096] = {};
    H5Pget_virtual_filename(creation, i, name, sizeof(name) - 1);
    const std::filesystem::path part = name;
    std::error_code ignored;
    if (part.native().find('%') != std::string::npos || exists(part, ignored) ||
        exists(file.parent_path() / (part.is_absolute() ? part.filename() : part), ignored)) {
      continue;
    }
    return fmt::format("it is virtual, and its part in {} is missing; put that file back",
                       quote(name));
  }
  return std::nullopt;
}

std::vector<hsize_t> shape_of(hid_t dataset) {
  const Hdf5Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> shape(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, shape.data(), nullptr);
  return shape;
}

double element_bytes(hid_t dataset) {
  return static_cast<double>(H5Tget_size(Hdf5Handle(H5Dget_type(dataset))));
}

}  // namespace

std::optional<std::string> find_obstacle(hid_t dataset, const std::filesystem::path& file) {
  const Hdf5Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(creation) > 0)
    return "its values are in raw files outside; copy them in with h5repack";
  if (auto cause = find_missing_plugin(creation)) return cause;
  return find_missing_part(creation, file);
}

std::optional<std::string> find_false_claim(hid_t dataset) {
  constexpr double free_bytes = 0x1p26;
  constexpr double highest_compression = 10'000;
  double claimed = element_bytes(dataset);
  for (const hsize_t length : shape_of(dataset)) claimed *= static_cast<double>(length);
  if (claimed <= free_bytes) return std::nullopt;

  const Hdf5Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) == H5D_VIRTUAL && claimed < 0x1p40) return std::nullopt;
  hsize_t file_bytes = 0;
  H5Fget_filesize(Hdf5Handle(H5Iget_file_id(dataset)), &file_bytes);
  const auto stored = static_cast<Index>(std::min(file_bytes, H5Dget_storage_size(dataset)));
  if (claimed <=
      static_cast<double>(stored) * (H5Pget_nfilters(creation) > 0 ? highest_compression : 2))
    return std::nullopt;
  return fmt::format(
      "it claims {}, but the file stores {} of it; it is damaged, or was never filled",
      format_bytes(static_cast<Index>(std::min(claimed, 0x1p62))), format_bytes(stored));
}

/// The cache must hold all the chunks that a row crosses. Chunks that need no decoding are best not
/// cached: the library then reads only what is asked for.
std::optional<ChunkCache> fit_chunk_cache(hid_t dataset) {
  const std::vector<hsize_t> shape = shape_of(dataset);
  const Hdf5Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED || shape.empty()) return std::nullopt;
  if (H5Pget_nfilters(creation) == 0) {
    // Uncached, each piece of a row of several dimensions would be one read.
    return shape.size() > 1 ? std::nullopt : std::optional(ChunkCache());
  }
  std::vector<hsize_t> chunk(shape.size(), 1);
  H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
  // An array of [2, edges] is read along its second dimension.
  const std::size_t axis = shape.size() == 2 && shape[0] == 2 ? 1 : 0;
  double bytes = element_bytes(dataset);
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    const auto length = static_cast<double>(std::max<hsize_t>(1, chunk[i]));
    bytes *= length * (i == axis ? 1 : std::ceil(static_cast<double>(shape[i]) / length));
  }
  return ChunkCache{static_cast<Index>(chunk[0]), static_cast<Index>(std::min(bytes, 0x1p30))};
}

}  // namespace edgestep
