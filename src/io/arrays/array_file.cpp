#include "io/array_file.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/text.h"
#include "edgestep/error.h"
#include "io/hdf5_reader.h"
#include "io/npz.h"

namespace edgestep {
namespace {

class Hdf5Array final : public Array {
 public:
  explicit Hdf5Array(Hdf5Dataset dataset)
      : Array(dataset.place(), {dataset.shape().begin(), dataset.shape().end()}),
        dataset_(std::move(dataset)) {}

  void read(Index first, Index count, std::vector<double>& values, int axis) const override {
    dataset_.read_numbers(part(first, count, axis), values);
  }
  bool holds_text() const override { return dataset_.holds_text(); }
  std::vector<std::string> read_text(Index first, Index count) const override {
    return dataset_.read_text(part(first, count, 0));
  }
  Index chunk_rows() const override { return dataset_.chunk_rows(); }
  /// A chunk is decoded beside the one that it replaces.
  Index resident_bytes() const override { return 2 * dataset_.cache_bytes(); }

 private:
  Hdf5Region part(Index first, Index count, int axis) const {
    Hdf5Region region = dataset_.whole();
    region.start[axis] = first;
    region.count[axis] = count;
    return region;
  }

  Hdf5Dataset dataset_;
};

}  // namespace

ArrayFile::ArrayFile(std::filesystem::path file)
    : path_(std::move(file)), kind_(is_hdf5(path_) ? Kind::hdf5 : Kind::npz) {
  if (kind_ == Kind::npz && !is_zip(path_)) {
    throw InputError(fmt::format("{} is neither an HDF5 file nor an npz file", path_.string()));
  }
}

bool ArrayFile::has(const std::string& name) const {
  if (open_.contains(name)) return true;
  if (kind_ == Kind::memory) return false;
  if (kind_ == Kind::hdf5) return has_dataset(path_, name);
  const std::vector<std::string> names = NpzReader(path_).names();
  return std::count(names.begin(), names.end(), name) > 0;
}

const Array& ArrayFile::operator[](const std::string& name) {
  if (const auto found = open_.find(name); found != open_.end()) return *found->second;
  std::unique_ptr<Array> array;
  if (kind_ == Kind::hdf5) {
    array = std::make_unique<Hdf5Array>(Hdf5Dataset(path_, name));
  } else if (kind_ == Kind::npz) {
    const NpzReader reader(path_);
    array = std::make_unique<MemoryArray>(reader.place(name), reader.read(name));
  } else {
    std::vector<std::string> names;
    for (const auto& entry : open_) names.push_back(entry.first);
    throw InputError(fmt::format("{} has no {}; it has {}", path_.string(), quote(name),
                                 fmt::join(names, ", ")));
  }
  return *(open_[name] = std::move(array));
}

Index ArrayFile::resident_bytes() const {
  Index bytes = 0;
  for (const auto& entry : open_) bytes += entry.second->resident_bytes();
  return bytes;
}

void ArrayFile::close() {
  if (kind_ == Kind::hdf5) open_.clear();
}

}  // namespace edgestep
