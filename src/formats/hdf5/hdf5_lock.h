#pragma once

#include <mutex>

namespace edgestep {

/// Many builds of the HDF5 library are not thread-safe, so a thread holds this while it calls the
/// library beside others. It also keeps the library from printing its errors.
class Hdf5Lock {
 public:
  Hdf5Lock();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
};

}  // namespace edgestep
