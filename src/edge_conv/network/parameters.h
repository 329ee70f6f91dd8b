#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "edge_conv/network/maps.h"
#include "runtime/archive.h"

namespace edgestep {

/// An array on the host, as PyTorch lays it out.
struct Tensor {
  std::vector<Index> shape;
  std::vector<float> values;
};

/// A network's tensors, under PyTorch's names.
using Weights = std::map<std::string, Tensor>;

/// Where a matrix lies in the flat array of all parameters, or in that of their gradients.
struct Block {
  Index offset = 0;
  Index rows = 0;
  Index columns = 0;
  bool is_statistic = false;  ///< whether the offset counts from the first running statistic

  template <class T>
  Matrix<T> in(View<T> flat) const {
    return {flat.data + offset, rows, columns};
  }
  Block with_rows(Index first, Index count) const {
    return {offset + first * columns, count, columns, is_statistic};
  }
};

/// Lays the parameters of a network's maps out in one array, so that one call can add or update
/// them all. Padding starts at zero and has no gradient, so it stays zero. The running statistics
/// of batch norms follow the parameters, out of the optimiser's reach.
class ParameterLayout {
 public:
  /// A tensor that lies in a block's first rows.
  struct Entry {
    std::string name;
    Block block;
    std::optional<Index> rows;  ///< empty for a vector
    /// Where each of the tensor's columns lies, from the start of a row.
    std::vector<Index> places;
    Index fan_in = 1;            ///< the values start uniform in ±1/√fan_in
    float sign = 1;              ///< the block holds the tensor times this
    std::optional<float> start;  ///< if set, every value starts at this instead
  };

  /// The flat array's length is a multiple of this.
  static constexpr Index alignment = 64;

  explicit ParameterLayout(NetworkMaps maps = {}) : maps_(std::move(maps)) {}

  const NetworkMaps& maps() const { return maps_; }
  Block reserve(Index rows, Index columns);
  Block reserve_statistics(Index rows, Index columns);
  void name(Entry entry) { entries_.push_back(std::move(entry)); }
  /// The length of the array of parameters without the statistics, and so of their gradients.
  Index size() const { return size_; }
  Index size_with_statistics() const { return size_ + statistics_size_; }
  /// The number of parameters, without the padding.
  Index parameter_count() const;
  /// Where the head's parameters start. They are the last in the array.
  Index head_start() const;

  Weights initial_weights(std::uint64_t seed) const;
  /// Throws InputError, naming `source`, unless `weights` has exactly this layout's tensors.
  std::vector<float> pack(const Weights& weights, const std::string& source) const;
  /// The inverse of pack(). An array of only size() floats gives no statistics.
  Weights unpack(const std::vector<float>& flat) const;
  /// Saves or loads each tensor of a flat array as it is held there, sign and all, under `group`
  /// and its name.
  void transfer(Archive& archive, const std::string& group, std::vector<float>& flat) const;

 private:
  /// Where the tensor's value i lies in the flat array.
  Index place_of(const Entry& entry, Index i) const;

  NetworkMaps maps_;
  std::vector<Entry> entries_;
  Index size_ = 0;
  Index statistics_size_ = 0;
};

}  // namespace edgestep
