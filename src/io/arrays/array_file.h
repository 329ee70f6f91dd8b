#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "io/array.h"

namespace edgestep {

/// Named arrays: an HDF5 file's, which are read piecemeal, an npz file's, which are read whole, or
/// some that are already in memory.
class ArrayFile {
 public:
  using Arrays = std::map<std::string, std::unique_ptr<Array>>;

  explicit ArrayFile(std::filesystem::path file);
  ArrayFile(std::filesystem::path origin, Arrays arrays)
      : path_(std::move(origin)), kind_(Kind::memory), open_(std::move(arrays)) {}

  const std::filesystem::path& path() const { return path_; }
  bool has(const std::string& name) const;
  /// Lasts until close().
  const Array& operator[](const std::string& name);
  /// Of the arrays that are open.
  Index resident_bytes() const;
  /// Gives back the descriptor and the caches of an HDF5 file. It opens again when it is next used.
  void close();

 private:
  enum class Kind { hdf5, npz, memory };

  std::filesystem::path path_;
  Kind kind_;
  Arrays open_;
};

}  // namespace edgestep
