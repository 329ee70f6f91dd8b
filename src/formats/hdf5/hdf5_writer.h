#pragma once

#include <deque>

#include "formats/hdf5/hdf5.h"

namespace edgestep {

/// Creates an HDF5 file with the root attributes `format` and `format_version`. It records no
/// times, so equal contents give equal files. A dataset that is filled row by row gets the
/// attribute `crc32`, of its numbers' bytes or of its texts with their closing zeros.
class Hdf5Writer {
 public:
  /// If there is an `image`, that has the file's bytes after close(), and `file` is not touched.
  Hdf5Writer(const std::filesystem::path& file, const char* format, Index version,
             std::string* image = nullptr);

  void set_attribute(const char* name, Index value);
  void set_attribute(const char* name, const std::string& text);

  /// T is a number, or `const char*` for variable-length UTF-8.
  template <class T>
  void write(const std::string& name, const std::vector<T>& values, std::vector<Index> shape = {}) {
    if (shape.empty()) shape = {std::ssize(values)};
    Appender& appender = create<T>(name, shape);
    if (values.empty()) return;
    // Writing in blocks lets a long write be stopped.
    const Index width = std::ssize(values) / shape.front();
    const Index block = divide_up(1 << 18, width);
    for (Index first = 0; first < shape.front(); first += block)
      appender.append(&values[first * width], std::min(block, shape.front() - first));
  }

  /// A dataset that is filled part by part, from its start. It lasts as long as the writer.
  class Appender {
   public:
    /// Adds `count` indices along the axis. Text is passed as pointers to C strings.
    void append(const void* values, Index count);
    /// Adds values that fit in the current row. It takes the place of append() for a matrix of long
    /// rows.
    void continue_row(const void* values, Index count);

   private:
    friend Hdf5Writer;

    void put(const Hdf5Region& region, const void* values);

    Hdf5Handle dataset_;
    Hdf5Handle type_;
    Hdf5Region next_;
    int axis_ = 0;
    std::uint32_t checksum_ = 0;
  };

  struct Storage {
    int axis;          ///< the axis along which parts are added
    Index gzip_chunk;  ///< if above 0, chunks of this many indices are compressed
  };

  /// A name with slashes makes groups.
  template <class T>
  Appender& create(const std::string& name, const std::vector<Index>& shape, Storage storage = {}) {
    const Hdf5Lock lock;
    return create(name, type_of<T>(), shape, storage);
  }

  /// Reports the failures that closing in the destructor would hide.
  void close();

 private:
  static Hdf5Handle text_type();
  template <class T>
  static Hdf5Handle type_of() {
    if constexpr (std::is_same_v<T, const char*>) {
      return text_type();
    } else {
      return Hdf5Handle(H5Tcopy(hdf5_type<T>()));
    }
  }

  Appender& create(const std::string& name, Hdf5Handle type, const std::vector<Index>& shape,
                   Storage storage);

  Hdf5Handle file_;
  std::deque<Appender> datasets_;
};

}  // namespace edgestep
