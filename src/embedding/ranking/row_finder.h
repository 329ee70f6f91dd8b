#pragma once

#include "embedding/ranking/node_lists.h"

namespace edgestep {

struct ScoredRow {
  float score;
  Node row;
};

/// For each query, its best rows in order.
using BestRows = std::vector<std::vector<ScoredRow>>;

/// The rows that may be found, in rising order. A row's score is its scale times its product with
/// the query.
struct RowChoice {
  std::vector<Node> rows;
  std::vector<float> scales;
};

/// Finds a table's best rows on a device, exactly.
class RowFinder {
 public:
  /// `usual_ruled_out` is how many rows a query may rule out before a batch takes several searches.
  RowFinder(Backend& backend, MemoryPlan& plan, const SearchShape& shape, Index usual_ruled_out);

  /// The table must outlive the searches. It may be a block of a larger one, from `first_row` on.
  /// Choices then count from the block's start, and all other rows from the table's.
  void start(Matrix<const float> table, Index first_row = 0);
  /// The choice holds until the next one.
  void choose(RowChoice choice);

  /// `ruled_out` lists, for each query, the distinct rows that it may not find, in rising order.
  BestRows find(Matrix<const float> queries, const NodeLists& ruled_out);

 private:
  void search(const RowSearch& search, BestRows& found);

  Backend& backend_;
  Index capacity_;  ///< the most rows that one search rules out
  Mirror<float> values_;
  Index first_row_ = 0;
  RowChoice choice_;
  RowSearch shown_;  ///< the table and the choice, on the device
  Mirror<float> queries_;
  Mirror<Node> rows_;
  Mirror<float> scales_;
  Mirror<Index> offsets_;
  Mirror<Node> ruled_out_;
  Buffer<Node> best_rows_;
  Buffer<float> best_scores_;
  SharedScratch scratch_;
};

}  // namespace edgestep
