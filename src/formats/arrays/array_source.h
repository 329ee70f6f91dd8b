#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "formats/arrays/array.h"
#include "formats/arrays/slab_cache.h"
#include "runtime/context.h"

namespace edgestep {

/// Named arrays, wherever they are stored. One thread opens the arrays; any may then read them.
/// Every failure is an InputError.
class ArraySource {
 public:
  using Arrays = std::map<std::string, std::unique_ptr<Array>>;

  virtual ~ArraySource() = default;

  const std::filesystem::path& path() const { return path_; }
  virtual bool has(const std::string& name) const;
  /// The names of a group's members, or of a compound's fields; "" is the whole source.
  virtual std::vector<std::string> members(const std::string& name) const = 0;

  /// Opens an array, which lasts as long as this source.
  const Array& operator[](const std::string& name) { return find_or_open(name, false); }
  /// Opens an array of edges. If it has a piece for each graph, it comes as [edges, 2].
  const Array& pairs(const std::string& name) { return find_or_open(name, true); }

  // A format without groups and attributes need not define the next three functions.
  virtual bool is_group(const std::string& /*name*/) const { return false; }
  virtual std::vector<std::string> attributes(const std::string& /*object*/) const { return {}; }
  virtual std::unique_ptr<Array> attribute(const std::string& /*object*/,
                                           const std::string& /*name*/) const {
    return nullptr;
  }

  /// Whether the arrays are the columns of tables, which members() lists in their order.
  virtual bool holds_tables() const { return false; }
  /// Asks for the rows with equal `ids` to come together. Call before opening any array.
  virtual void group_rows_by(const std::string& /*ids*/) {}
  /// What the user can do if the rows with equal `ids` do not come together.
  virtual std::string how_to_group_rows(const std::string& /*ids*/) const {
    return "sort the rows by graph";
  }

  /// The bytes that the open arrays hold in memory, without their slabs.
  virtual Index resident_bytes() const;
  /// Fails if what is read from now on could differ from what was opened. Any thread may call it.
  virtual void require_unchanged() const {}
  /// Gives back the source's descriptors, until it is next read. Any thread may call it.
  virtual void close() const {}

 protected:
  explicit ArraySource(std::filesystem::path path, Arrays arrays = {})
      : path_(std::move(path)), arrays_(std::move(arrays)) {}

  const Arrays& open_arrays() const { return arrays_; }
  virtual const Array& find_or_open(const std::string& name, bool as_pairs);

 private:
  virtual std::unique_ptr<Array> open(const std::string& name, bool as_pairs) = 0;

  std::filesystem::path path_;
  Arrays arrays_;
};

bool holds_arrays(const std::filesystem::path& file);

/// HDF5, Parquet, SQLite and npy's numbers in C order are read a part at a time, and all else
/// whole. Several sources may share a cache.
std::unique_ptr<ArraySource> open_array_source(
    const std::filesystem::path& file, const Context& context = Context(),
    const std::shared_ptr<SlabCache>& cache = std::make_shared<SlabCache>());

/// A source of arrays that are already in memory. `origin` names them in messages.
std::unique_ptr<ArraySource> arrays_in_memory(std::filesystem::path origin,
                                              ArraySource::Arrays arrays);

}  // namespace edgestep
