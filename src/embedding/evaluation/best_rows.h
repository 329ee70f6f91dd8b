#pragma once

#include <functional>
#include <vector>

#include "base/view.h"

namespace edgestep {

struct ScoredRow {
  float score;
  Node row;

  /// Better: of two equal scores, the lower row.
  friend bool operator<(ScoredRow a, ScoredRow b) {
    return a.score != b.score ? a.score > b.score : a.row < b.row;
  }
};

struct RowSearch {
  Matrix<const float> queries;
  Matrix<const float> table;
  View<const float> scales;  ///< of the table's rows; empty when all are 1
  /// Asked from any thread, and only of rows that score well enough.
  std::function<bool(Index query, Node row)> admits;
  Index top = 0;
};

/// For each query, the admitted rows whose products with it are the largest, best first. Scores
/// exist a tile at a time. The result does not depend on the number of threads.
std::vector<std::vector<ScoredRow>> find_best_rows(const RowSearch& search);

}  // namespace edgestep
