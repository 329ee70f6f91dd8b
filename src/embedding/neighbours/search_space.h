// Every kind of nearness as a product, which is all that a device's `best_rows` ranks by. A query q
// is lifted to (q, 1), and a row x to (x, bias). With the bias −|x|²/2, their product is
// (|q|² − |q − x|²)/2, which is largest for the nearest row.
#pragma once

#include <vector>

#include "embedding/ranking/mirror.h"

namespace edgestep {

enum class Nearness { distance, cosine, product };

/// The host's vectors, as they are moved and scaled for a search.
struct SearchVectors {
  Matrix<const float> values;
  View<const float> origin;  ///< subtracted from each vector, unless it is empty
  bool as_directions = false;

  /// Writes one vector and a closing 1, and returns the squared length of the vector as written.
  float lift(Index i, float* out) const;
};

/// The lifted rows that a search chooses from, on the host and on a device.
class SearchTable {
 public:
  SearchTable(Backend& backend, MemoryPlan& plan, Index rows, Index columns);

  /// Takes the chosen vectors as its rows, with the bias of a distance or with none.
  void fill(const SearchVectors& vectors, View<const Node> chosen, bool for_distances);

  Matrix<const float> on_host() const { return on_host_; }
  Matrix<const float> on_device() const { return on_device_; }
  View<const Node> all_rows() const { return view_of(all_rows_); }
  /// The rows without their biases, so that they can be the queries of another search.
  SearchVectors as_queries() const { return {on_host_.with_columns(0, on_host_.columns - 1)}; }

 private:
  Mirror<float> mirror_;
  std::vector<float> values_;
  std::vector<Node> all_rows_;
  Matrix<const float> on_host_;
  Matrix<const float> on_device_;
};

/// A point amid the rows, from which distances lose the fewest digits. It is the median of a
/// sample in each column, which no outlier can move.
std::vector<float> middle_of(Matrix<const float> rows);

}  // namespace edgestep
