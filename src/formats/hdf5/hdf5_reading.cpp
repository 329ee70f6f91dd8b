#include "formats/hdf5/hdf5_reading.h"

#include <utility>

namespace edgestep {
namespace {

thread_local const char* file_being_read = nullptr;

}  // namespace

Hdf5Reading::Hdf5Reading(const std::filesystem::path& file)
    : outer_(std::exchange(file_being_read, file.c_str())) {}

Hdf5Reading::~Hdf5Reading() { file_being_read = outer_; }

const char* Hdf5Reading::current_file() { return file_being_read; }

}  // namespace edgestep
