#include "formats/hdf5/hdf5_writer.h"

#include <libdeflate.h>

#include <cstring>

#include "base/heartbeat.h"
#include "edgestep/error.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

template <class Status>
Status checked(Status status) {
  if (status < 0) throw WriteFailure(hdf5_failure());
  return status;
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Hdf5Handle scalar(H5Screate(H5S_SCALAR));
  const Hdf5Handle attribute(
      checked(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT)));
  checked(H5Awrite(attribute, type, value));
}

void create_groups(hid_t file, const std::string& dataset) {
  const Hdf5Handle properties(H5Pcreate(H5P_GROUP_CREATE));
  H5Pset_obj_track_times(properties, false);
  for (std::size_t end = dataset.find('/'); end != std::string::npos;
       end = dataset.find('/', end + 1)) {
    const std::string group = dataset.substr(0, end);
    if (H5Lexists(file, group.c_str(), H5P_DEFAULT) > 0) continue;
    checked(
        H5Gclose(checked(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT))));
  }
}

/// Lets the library grow the file in `image`. Its own H5Fget_file_image() spoils a checksum.
void keep_in_memory(hid_t access, std::string* image) {
  H5FD_file_image_callbacks_t callbacks{.udata = image};
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* bytes) {
    static_cast<std::string*>(bytes)->resize(size);
    return static_cast<void*>(static_cast<std::string*>(bytes)->data());
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; };
  callbacks.udata_copy = [](void* bytes) { return bytes; };
  callbacks.udata_free = [](void*) { return 0; };
  checked(H5Pset_fapl_core(access, 1 << 12, false));
  checked(H5Pset_file_image_callbacks(access, &callbacks));
}

}  // namespace

Hdf5Handle Hdf5Writer::text_type() {
  Hdf5Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

Hdf5Writer::Hdf5Writer(const std::filesystem::path& file, const char* format, Index version,
                       std::string* image) {
  const Hdf5Lock lock;
  const Hdf5Handle creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_obj_track_times(creation, false);
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);  // 1.8 brought checksums.
  H5Pset_file_locking(access, false, true);  // No other process knows of the file yet.
  if (image != nullptr) keep_in_memory(access, image);
  file_ = Hdf5Handle(checked(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, creation, access)));
  write_attribute(file_, "format", text_type(), &format);
  set_attribute("format_version", version);
}

void Hdf5Writer::set_attribute(const char* name, Index value) {
  const Hdf5Lock lock;
  write_attribute(file_, name, hdf5_type<Index>(), &value);
}

void Hdf5Writer::set_attribute(const char* name, const std::string& text) {
  const Hdf5Lock lock;
  const char* const characters = text.c_str();
  write_attribute(file_, name, text_type(), &characters);
}

Hdf5Writer::Appender& Hdf5Writer::create(const std::string& name, Hdf5Handle type,
                                         const std::vector<Index>& shape, Storage storage) {
  std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const auto rank = static_cast<int>(sizes.size());
  const Hdf5Handle space(H5Screate_simple(rank, sizes.data(), nullptr));
  const Hdf5Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);
  sizes[storage.axis] = std::min(shape[storage.axis], storage.gzip_chunk);
  if (sizes[storage.axis] > 0) {
    checked(H5Pset_chunk(properties, rank, sizes.data()));
    checked(H5Pset_shuffle(properties));
    checked(H5Pset_deflate(properties, 1));
  }
  create_groups(file_, name);

  Appender& appender = datasets_.emplace_back();
  appender.dataset_ = Hdf5Handle(
      checked(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT)));
  appender.type_ = std::move(type);
  appender.next_ = {std::vector<hsize_t>(rank), sizes};
  appender.axis_ = storage.axis;
  return appender;
}

void Hdf5Writer::Appender::append(const void* values, Index count) {
  next_.count[axis_] = count;
  put(next_, values);
  next_.start[axis_] += count;
}

void Hdf5Writer::Appender::continue_row(const void* values, Index count) {
  put({next_.start, {1, static_cast<hsize_t>(count)}}, values);
  next_.start[1] += count;
  if (next_.start[1] == next_.count[1]) next_.start = {next_.start[0] + 1, 0};
}

void Hdf5Writer::Appender::put(const Hdf5Region& region, const void* values) {
  if (region.size() == 0) return;
  heartbeat();
  const Hdf5Lock lock;
  const auto [in_file, in_memory] = region.spaces(dataset_);
  checked(H5Dwrite(dataset_, type_, in_memory, in_file, H5P_DEFAULT, values));

  if (H5Tget_class(type_) != H5T_STRING) {
    checksum_ = libdeflate_crc32(checksum_, values, region.size() * H5Tget_size(type_));
    return;
  }
  for (const char* text :
       View<const char* const>{static_cast<const char* const*>(values), region.size()})
    checksum_ = libdeflate_crc32(checksum_, text, std::strlen(text) + 1);
}

void Hdf5Writer::close() {
  const Hdf5Lock lock;
  for (const Appender& appender : datasets_) {
    const std::uint64_t checksum = appender.checksum_;
    if (appender.axis_ == 0)
      write_attribute(appender.dataset_, "crc32", H5T_NATIVE_UINT64, &checksum);
    // Small writes are buffered, and closing a dataset would hide their failure.
    checked(H5Dflush(appender.dataset_));
  }
  datasets_.clear();
  checked(H5Fclose(file_.release()));
}

}  // namespace edgestep
