#pragma once

#include <optional>

#include "io/binary_numbers.h"
#include "io/hdf5.h"

namespace edgestep {

bool is_hdf5(const std::filesystem::path& file);
bool has_dataset(const std::filesystem::path& file, const std::string& name);
/// The names in a group; none if there is no such group.
std::vector<std::string> list_group(const std::filesystem::path& file, const std::string& group);

// Of the root group; empty if there is none of that name and type.
std::optional<std::string> read_text_attribute(const std::filesystem::path& file, const char* name);
std::optional<Index> read_integer_attribute(const std::filesystem::path& file, const char* name);

/// A dataset, open for reading. Every failure is an InputError.
class Hdf5Dataset {
 public:
  Hdf5Dataset(const std::filesystem::path& file, const std::string& name);

  /// For messages: "events.h5: dataset 'labels'".
  const std::string& place() const { return place_; }
  const std::vector<hsize_t>& shape() const { return shape_; }
  Hdf5Region whole() const { return {std::vector<hsize_t>(shape_.size()), shape_}; }
  /// "[2, 5429]"
  std::string shape_text() const;
  bool holds_text() const;
  /// The rows of a chunk, if chunks must be decoded whole, and otherwise 1.
  Index chunk_rows() const { return chunk_rows_; }
  Index cache_bytes() const { return cache_bytes_; }

  /// Converts from any numeric type and byte order.
  template <class T>
  std::vector<T> read(const Hdf5Region& region) const {
    std::vector<T> values(region.size());
    read_into(region, hdf5_type<T>(), values.data());
    return values;
  }

  /// Like read(), but faster on many small regions.
  void read_numbers(const Hdf5Region& region, std::vector<double>& values) const;

  /// Strings as they are, and whole numbers in decimal.
  std::vector<std::string> read_text(const Hdf5Region& region) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void fit_chunk_cache(hid_t file, const std::string& name);
  void read_into(const Hdf5Region& region, hid_t type, void* values) const;
  std::vector<std::string> read_strings(const Hdf5Region& region, hid_t type) const;

  std::string place_;
  Hdf5Handle dataset_;
  Hdf5Handle type_;
  std::vector<hsize_t> shape_;
  Index chunk_rows_ = 1;
  Index cache_bytes_ = 0;
  std::optional<NumberFormat> format_;  ///< if the type is one that is decoded here
};

}  // namespace edgestep
