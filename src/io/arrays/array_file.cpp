#include "io/arrays/array_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "io/arrays/hdf5_arrays.h"
#include "io/arrays/npy.h"
#include "io/arrays/npz.h"
#include "io/input_file.h"

namespace edgestep {

bool ArrayFile::recognises(const std::filesystem::path& file) {
  return is_hdf5(file) || starts_with(file, npy_magic) ||
         (is_zip(file) && !NpzReader(file).names().empty());
}

ArrayFile::ArrayFile(std::filesystem::path file) : path_(std::move(file)) {
  if (is_hdf5(path_)) {
    kind_ = Kind::hdf5;
  } else if (is_zip(path_)) {
    kind_ = Kind::npz;
  } else if (starts_with(path_, npy_magic)) {
    open_["array"] = parse_npy(read_bytes(path_), path_);
  } else {
    throw InputError(fmt::format("{} is neither an HDF5 file nor an npz file", path_.string()));
  }
}

const Hdf5File& ArrayFile::hdf5() const {
  if (!hdf5_) hdf5_.emplace(path_);
  return *hdf5_;
}

bool ArrayFile::has(const std::string& name) const {
  if (open_.contains(name)) return true;
  if (kind_ == Kind::hdf5) return has_hdf5_array(hdf5(), name);
  const std::vector<std::string> names = members("");
  return std::count(names.begin(), names.end(), name) > 0;
}

std::vector<std::string> ArrayFile::members(const std::string& name) const {
  if (kind_ == Kind::hdf5) {
    return Hdf5Dataset::exists(hdf5(), name) ? Hdf5Dataset(hdf5(), name).element().fields()
                                             : hdf5().list(name);
  }
  if (!name.empty()) return {};
  if (kind_ == Kind::npz) return NpzReader(path_).names();
  std::vector<std::string> names;
  for (const auto& entry : open_) names.push_back(entry.first);
  return names;
}

const Array& ArrayFile::open(const std::string& name, bool as_pairs) {
  if (const auto found = open_.find(name); found != open_.end()) return *found->second;
  if (kind_ == Kind::memory) {
    throw InputError(fmt::format("{} has no {}; it has {}", path_.string(), quote(name),
                                 quote_all(members(""))));
  }
  auto array =
      kind_ == Kind::hdf5 ? open_hdf5_array(hdf5(), name, as_pairs) : NpzReader(path_).read(name);
  return *(open_[name] = std::move(array));
}

bool ArrayFile::is_group(const std::string& name) const {
  return kind_ == Kind::hdf5 && hdf5().kind_of(name) == Hdf5File::Kind::group;
}

std::vector<std::string> ArrayFile::attributes(const std::string& object) const {
  return kind_ == Kind::hdf5 ? hdf5().list_attributes(object) : std::vector<std::string>();
}

std::unique_ptr<Array> ArrayFile::attribute(const std::string& object,
                                            const std::string& name) const {
  return load_array(Hdf5Dataset::attribute(hdf5(), object, name));
}

Index ArrayFile::resident_bytes() const {
  Index bytes = 0;
  for (const auto& entry : open_) bytes += entry.second->resident_bytes();
  return bytes;
}

void ArrayFile::close() {
  for (const auto& entry : open_) entry.second->close();
  hdf5_.reset();
}

}  // namespace edgestep
