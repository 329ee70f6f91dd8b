#pragma once

#include "formats/arrays/array.h"
#include "formats/arrays/watched_file.h"

namespace edgestep {

/// Numbers that lie in a file in row-major order, from `address` on, and are read when asked for.
class FileArray final : public Array {
 public:
  FileArray(const std::filesystem::path& file, Index address, std::vector<Index> shape,
            NumberFormat format)
      : Array(file, std::move(shape)), file_(file), address_(address), format_(format) {}

  void read_into(Index first, Index count, Numbers values, int axis) const override;
  std::vector<std::string> read_text(Index first, Index count, int axis) const override;
  Index float_bytes() const override { return format_.is_integer() ? 0 : format_.bytes; }
  NumberFormat format() const override { return format_; }
  bool fits_float32() const override { return format_.fits_float32(); }
  void close() const override { file_.close(); }
  Index resident_bytes() const override { return 0; }

 private:
  /// Visits the bytes of the part that Array::read() asks for, a piece at a time.
  template <class Visit>
  void visit_bytes(Index first, Index count, int axis, const Visit& visit) const;

  WatchedFile file_;
  Index address_;
  NumberFormat format_;
};

}  // namespace edgestep
