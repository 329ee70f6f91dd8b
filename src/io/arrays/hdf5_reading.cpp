#include "io/arrays/hdf5_reading.h"

#include <utility>

#include "io/arrays/hdf5.h"

namespace edgestep {
namespace {

thread_local const char* file_being_read = nullptr;

}  // namespace

Hdf5Reading::Hdf5Reading(const std::filesystem::path& file)
    : outer_(std::exchange(file_being_read, file.c_str())) {
  prepare_hdf5();  // Each thread has its own error settings.
}

Hdf5Reading::~Hdf5Reading() { file_being_read = outer_; }

const char* Hdf5Reading::current_file() { return file_being_read; }

}  // namespace edgestep
