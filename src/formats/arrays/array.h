#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/heartbeat.h"
#include "formats/arrays/binary_numbers.h"

namespace edgestep {

/// Returns "group/name", or the name alone in the root.
inline std::string member_name(const std::string& group, const std::string& name) {
  return group.empty() || group.ends_with('/') ? group + name : group + '/' + name;
}

/// Numbers in memory, in row-major order.
struct NumberTable {
  std::vector<Index> shape;
  std::vector<double> values;
};

/// An array in a user's file; a single value counts as a list of one. Several threads may read it
/// at once. Every failure is an InputError. A table's null is read as a NaN would be.
class Array {
 public:
  /// What reading a few rows costs.
  struct Storage {
    /// Whether a library that serves one thread at a time decodes the array.
    bool is_serial = false;
    Index chunk_rows = 1;  ///< how many rows must be decoded in order to read any one of them
    // The rest describes an array that is read through a SlabCache.
    Index slab_bytes = 0;
    Index slabs = 0;
    Index number_in_cache = -1;  ///< arrays that share their slabs have the same number
  };

  /// `place` starts the array's messages, as in "events.h5: dataset 'labels'".
  Array(std::string place, std::vector<Index> shape);
  virtual ~Array() = default;

  const std::string& place() const { return place_; }
  const std::vector<Index>& shape() const { return shape_; }
  Index rows() const { return shape_.front(); }
  /// How many elements lie under one index into the first `dimensions`.
  Index width(Index dimensions = 1) const;
  /// The shape, spelt as in "[2, 5429]".
  std::string shape_text() const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Writes the part that has `count` indices along `axis`, which is 0 or 1, in row-major order.
  virtual void read_into(Index first, Index count, Numbers values, int axis = 0) const = 0;
  /// Reads as read_into() does, into a vector that it resizes.
  template <class T>
  void read(Index first, Index count, std::vector<T>& values, int axis = 0) const {
    values.resize(count * (axis == 0 ? width() : rows() * width(2)));
    read_into(first, count, values.data(), axis);
  }
  /// Gives text as it is, and whole numbers with all their digits. It fails at any other value.
  virtual std::vector<std::string> read_text(Index first, Index count, int axis = 0) const;
  /// Gives every value of some rows as text with all its digits. A null is "", or "nan" in floats.
  virtual std::vector<std::string> read_cells(Index first, Index count) const;
  /// Fails, with the row as the file knows it, if these rows of a table hold a null or a NaN.
  virtual void refuse_nulls(Index /*first*/, Index /*count*/) const {}

  virtual bool holds_text() const { return false; }
  /// Whether the array's type is that of dates or times. Its numbers, if it has any, can still be
  /// read.
  virtual bool holds_times() const { return false; }
  /// Whether the array's type allows more digits than format() holds, as that of a wide decimal
  /// does.
  virtual bool exceeds_format() const { return false; }
  /// Whether the array's type rules out any value but an integer.
  virtual bool holds_only_integers() const { return !holds_text() && format().is_integer(); }
  /// The bytes of each value, if the array holds floating-point numbers, and otherwise 0.
  virtual Index float_bytes() const { return 0; }
  /// How the array's numbers are stored.
  virtual NumberFormat format() const { return {.bytes = sizeof(double)}; }
  /// Whether a float holds each of the array's values exactly.
  virtual bool fits_float32() const { return false; }
  /// Spells one of the array's values. It fails unless the value is whole, and too small to have
  /// been rounded.
  std::string whole_text(double value) const;

  /// If the array joins a piece for each graph, this gives the pieces' first rows and a closing
  /// entry. Otherwise it is null.
  virtual const std::vector<Index>* piece_offsets() const { return nullptr; }

  /// Fails if the file claims far more than it stores. Call before reading the whole array.
  virtual void require_stored() const {}
  /// Gives back what the array holds of its file, until it is next read.
  virtual void close() const {}

  /// Says that these rows will be read next. It neither waits nor fails.
  virtual void prefetch(RowRange /*rows*/) const {}
  virtual Storage storage() const { return {}; }
  /// Each slab's first row and a closing entry, for a list whose slabs several threads can decode
  /// at once. Otherwise it is empty.
  virtual std::vector<Index> slab_starts() const { return {}; }
  /// Says that reads will be too small to repay a system call each. Call before other threads read
  /// the array.
  virtual void expect_small_reads() const {}

  /// The most bytes that the array holds in memory, without its slabs.
  virtual Index resident_bytes() const = 0;

  NumberTable read_all() const;
  /// Reads a list, [n] or [n, 1], of counts or offsets. They are below 2⁵³, and so safe to add.
  std::vector<Index> read_integers() const;

 protected:
  /// Serves a constructor that must read in order to know the shape.
  void set_shape(std::vector<Index> shape) { shape_ = std::move(shape); }

 private:
  std::string place_;
  std::vector<Index> shape_;
};

/// Whether a value is whole, and too small for another integer to have been rounded to it.
inline bool is_exact_integer(double value) {
  return value > -0x1p53 && value < 0x1p53 &&
         static_cast<double>(static_cast<Index>(value)) == value;
}

/// Calls visit(row, values) for every row, reading a block at a time.
template <class Number = double, class Visit>
void for_each_row(const Array& array, const Visit& visit) {
  array.require_stored();
  const Index width = array.width();
  const Index block = divide_up(1 << 16, width > 0 ? width : 1);
  std::vector<Number> values;
  for (Index first = 0; first < array.rows(); first += block) {
    const Index count = std::min(block, array.rows() - first);
    heartbeat(first + count, array.rows());
    array.read(first, count, values);
    for (Index i = 0; i < count; ++i) visit(first + i, values.data() + i * width);
  }
}

/// Calls visit(row, value) for one column's whole numbers, and `refuse(row, value)`, which throws,
/// for any other. Integers keep all their 64 bits, and a float must be below 2⁵³.
template <class Visit, class Refuse>
void for_each_integer(const Array& array, Index column, const Visit& visit, const Refuse& refuse) {
  for_each_row<Index>(array, [&](Index row, const Index* values) {
    const Index value = values[column];
    if (value == std::numeric_limits<Index>::lowest()) {
      std::vector<double> stored;
      array.read(row, 1, stored);
      if (std::isnan(stored[column])) array.refuse_nulls(row, 1);
      refuse(row, stored[column]);
    }
    visit(row, value);
  });
}

}  // namespace edgestep
