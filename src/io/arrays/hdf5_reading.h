#pragma once

#include <filesystem>

namespace edgestep {

/// Names the file while this thread is in the HDF5 library, which crashes on some damaged ones.
class Hdf5Reading {
 public:
  explicit Hdf5Reading(const std::filesystem::path& file);
  Hdf5Reading(const Hdf5Reading&) = delete;
  Hdf5Reading& operator=(const Hdf5Reading&) = delete;
  ~Hdf5Reading();

  /// Null if there is none. A signal handler may call this.
  static const char* current_file();

 private:
  const char* outer_;
};

}  // namespace edgestep
