#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "io/arrays/array.h"
#include "io/arrays/hdf5_file.h"

namespace edgestep {

/// Named arrays: an HDF5 file's, which are read piecemeal; an npz file's, or the one of an npy
/// file, called "array", which are read whole; or some that are already in memory.
class ArrayFile {
 public:
  using Arrays = std::map<std::string, std::unique_ptr<Array>>;

  static bool recognises(const std::filesystem::path& file);

  explicit ArrayFile(std::filesystem::path file);
  ArrayFile(std::filesystem::path origin, Arrays arrays)
      : path_(std::move(origin)), open_(std::move(arrays)) {}

  const std::filesystem::path& path() const { return path_; }
  bool has(const std::string& name) const;
  /// Of a group, or the fields of a compound; "" is the whole file.
  std::vector<std::string> members(const std::string& name) const;

  /// Lasts as long as this.
  const Array& operator[](const std::string& name) { return open(name, false); }
  /// For edges: an array with a piece for each graph comes as [edges, 2].
  const Array& pairs(const std::string& name) { return open(name, true); }

  // These are for HDF5; other files have none.
  bool is_group(const std::string& name) const;
  std::vector<std::string> attributes(const std::string& object) const;
  std::unique_ptr<Array> attribute(const std::string& object, const std::string& name) const;

  /// Of the arrays that are open.
  Index resident_bytes() const;
  /// Gives back the descriptor and the caches of an HDF5 file. It opens again when it is next used.
  void close();

 private:
  enum class Kind { hdf5, npz, memory };

  const Array& open(const std::string& name, bool as_pairs);
  const Hdf5File& hdf5() const;

  std::filesystem::path path_;
  Kind kind_ = Kind::memory;
  Arrays open_;
  mutable std::optional<Hdf5File> hdf5_;
};

}  // namespace edgestep
