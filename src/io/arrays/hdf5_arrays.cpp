#include "io/arrays/hdf5_arrays.h"

#include <algorithm>

#include "io/arrays/hdf5_pieces.h"
#include "io/arrays/memory_arrays.h"

namespace edgestep {
namespace {

std::vector<Index> shape_of(const Hdf5Dataset& dataset) {
  return {dataset.shape().begin(), dataset.shape().end()};
}

class Hdf5Array final : public Array {
 public:
  Hdf5Array(std::filesystem::path file, std::string name, Hdf5Dataset dataset)
      : Array(dataset.place(), shape_of(dataset)),
        file_(std::move(file)),
        name_(std::move(name)),
        open_(std::move(dataset)) {}

  void read(Index first, Index count, std::vector<double>& values, int axis) const override {
    dataset().read_numbers(dataset().part(first, count, axis), values);
  }

  std::vector<std::string> read_text(Index first, Index count, int axis) const override {
    if (float_bytes() > 0) return Array::read_text(first, count, axis);
    return dataset().read_text(dataset().part(first, count, axis));
  }

  bool holds_text() const override { return dataset().holds_text(); }
  Index float_bytes() const override { return dataset().float_bytes(); }
  void require_stored() const override { dataset().whole(); }
  void close() const override { open_.reset(); }
  Index chunk_rows() const override { return dataset().cache().chunk_rows; }
  /// A chunk is decoded beside the one that it replaces.
  Index resident_bytes() const override { return open_ ? 2 * open_->cache().bytes : 0; }

 private:
  const Hdf5Dataset& dataset() const {
    if (!open_) open_.emplace(file_, name_);
    return *open_;
  }

  std::filesystem::path file_;
  std::string name_;
  mutable std::optional<Hdf5Dataset> open_;
};

}  // namespace

std::unique_ptr<Array> load_array(const Hdf5Dataset& dataset) {
  if (dataset.holds_text()) {
    return std::make_unique<TextArray>(dataset.place(), shape_of(dataset),
                                       dataset.read_text(dataset.whole()));
  }
  NumberTable table{shape_of(dataset)};
  dataset.read_numbers(dataset.whole(), table.values);
  return std::make_unique<BinaryArray>(dataset.place(), table);
}

std::unique_ptr<Array> open_hdf5_array(const Hdf5File& file, const std::string& name,
                                       bool as_pairs) {
  const PieceName pieces(file, name);
  if (pieces.is_pattern) return join_matches(file, pieces, as_pairs);
  Hdf5Dataset dataset(file, pieces.path);
  if (dataset.is_ragged()) return join_ragged_rows(file, pieces, std::move(dataset));
  if (pieces.row_width)
    dataset.fail("its rows have one length already; remove the colon and the number");
  if (!dataset.element().fields().empty()) dataset.require_numbers();
  if (dataset.is_attribute() || dataset.shape().empty()) return load_array(dataset);
  return std::make_unique<Hdf5Array>(file.path(), name, std::move(dataset));
}

bool has_hdf5_array(const Hdf5File& file, const std::string& name) {
  const PieceName pieces(file, name);
  const std::vector<std::string> matches = pieces.find_matches(file);
  return std::any_of(matches.begin(), matches.end(),
                     [&](const std::string& match) { return Hdf5Dataset::exists(file, match); });
}

}  // namespace edgestep
