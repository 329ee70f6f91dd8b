#include "formats/arrays/array_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "formats/hdf5/hdf5_source.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

class MemorySource final : public ArraySource {
 public:
  MemorySource(std::filesystem::path origin, Arrays arrays)
      : ArraySource(std::move(origin), std::move(arrays)) {}

  std::vector<std::string> members(const std::string& name) const override {
    if (!name.empty()) return {};
    std::vector<std::string> names;
    for (const auto& entry : open_arrays()) names.push_back(entry.first);
    return names;
  }

 private:
  std::unique_ptr<Array> open(const std::string& name, bool /*as_pairs*/) override {
    throw InputError(fmt::format("{} has no {}; it has {}", path().string(), quote(name),
                                 quote_all(members(""))));
  }
};

class NpzSource final : public ArraySource {
 public:
  explicit NpzSource(std::filesystem::path file) : ArraySource(std::move(file)) {}

  std::vector<std::string> members(const std::string& name) const override {
    return name.empty() ? NpzReader(path()).names() : std::vector<std::string>();
  }

 private:
  std::unique_ptr<Array> open(const std::string& name, bool /*as_pairs*/) override {
    return NpzReader(path()).read(name);
  }
};

}  // namespace

bool ArraySource::has(const std::string& name) const {
  const std::vector<std::string> names = members("");
  return std::count(names.begin(), names.end(), name) > 0;
}

const Array& ArraySource::find_or_open(const std::string& name, bool as_pairs) {
  if (const auto found = arrays_.find(name); found != arrays_.end()) return *found->second;
  return *arrays_.emplace(name, open(name, as_pairs)).first->second;
}

Index ArraySource::resident_bytes() const {
  Index bytes = 0;
  for (const auto& entry : arrays_) bytes += entry.second->resident_bytes();
  return bytes;
}

bool holds_arrays(const std::filesystem::path& file) {
  return is_hdf5(file) || starts_with(file, npy_magic) ||
         (is_zip(file) && !NpzReader(file).names().empty());
}

std::unique_ptr<ArraySource> open_array_source(const std::filesystem::path& file,
                                               std::shared_ptr<SlabCache> cache) {
  if (is_hdf5(file)) return std::make_unique<Hdf5Source>(file, std::move(cache));
  if (is_zip(file)) return std::make_unique<NpzSource>(file);
  if (!starts_with(file, npy_magic))
    throw InputError(fmt::format("{} is neither an HDF5 file nor an npz file", file.string()));
  ArraySource::Arrays one;
  one["array"] = parse_npy(read_bytes(file), file);
  return arrays_in_memory(file, std::move(one));
}

std::unique_ptr<ArraySource> arrays_in_memory(std::filesystem::path origin,
                                              ArraySource::Arrays arrays) {
  return std::make_unique<MemorySource>(std::move(origin), std::move(arrays));
}

}  // namespace edgestep
