// Exact searches among some of a table's rows, several of them at once where the device allows.
#pragma once

#include <functional>
#include <vector>

#include "embedding/neighbours/search_space.h"

namespace edgestep {

/// For each query, `top` rows and their scores, which are ordered and padded as in Rankings.
struct FoundRows {
  FoundRows(Index queries, Index count)
      : top(count), rows(queries * count, no_node), scores(queries * count) {}

  View<const Node> rows_of(Index query) const { return view_of(rows).part(query * top, top); }
  View<const float> scores_of(Index query) const { return view_of(scores).part(query * top, top); }
  /// Copies the answers of `some` to the places of their queries.
  void take(const FoundRows& some, View<const Node> queries);

  Index top;
  std::vector<Node> rows;
  std::vector<float> scores;
};

/// For each query, the rows that it may not find, each once and in rising order.
struct RuledOutRows {
  View<const Node> of(Index query) const {
    return view_of(rows).part(offsets[query], offsets[query + 1] - offsets[query]);
  }

  std::vector<Index> offsets;
  std::vector<Node> rows;
};

struct RowLookup {
  SearchVectors vectors;
  View<const Node> queries;  ///< some of the vectors
  const SearchTable& table;
  View<const Node> rows;  ///< in rising order
  Index top = 1;
  const RuledOutRows* ruled_out = nullptr;
};

/// The most that one lookup has, with the columns counted before they are lifted.
struct LookupShape {
  Index rows;
  Index columns;
  Index top;
  Index ruled_out;
};

/// The memory for one lookup at a time.
class Searcher {
 public:
  /// The most centres that multiply() takes.
  static constexpr Index most_centres = 48;

  Searcher(Backend& backend, MemoryPlan& plan, const LookupShape& shape);

  /// How many queries go to the device together.
  Index batch() const { return batch_; }
  FoundRows find(const RowLookup& lookup);

  using TileVisitor = std::function<void(RowRange rows, Matrix<const float> products)>;
  /// Multiplies centres by all rows, without the biases of either. The tiles of [centres, rows]
  /// come in order, and each starts at a multiple of 64 rows.
  void multiply(Matrix<const float> centres, const SearchTable& table, const TileVisitor& visit);

 private:
  bool gathers(const RowLookup& lookup) const { return lookup.rows.size <= most_gathered_; }
  RowSearch show_rows(const RowLookup& lookup);
  RowLists show_ruled_out(const RowLookup& lookup, View<const Node> queries);

  Backend& backend_;
  Index batch_;
  Index tile_rows_;
  Index most_gathered_;
  std::vector<float> host_queries_;
  std::vector<float> host_gathered_;
  std::vector<float> host_products_;
  std::vector<float> ones_;
  std::vector<Index> host_offsets_;
  std::vector<Node> host_ruled_out_;
  Mirror<float> queries_;
  Mirror<float> gathered_;
  Mirror<Node> rows_;
  Mirror<float> scales_;
  Mirror<Index> offsets_;
  Mirror<Node> ruled_out_;
  Buffer<Node> best_places_;
  Buffer<float> best_scores_;
  Buffer<float> products_;
  SharedScratch scratch_;
};

class Searchers {
 public:
  Searchers(Backend& backend, MemoryPlan& plan, const LookupShape& shape);

  Index count() const { return std::ssize(searchers_); }
  /// Calls work(searcher, task) for each task. No two calls at once have the same searcher.
  void share_out(Index tasks, const std::function<void(Searcher&, Index)>& work);
  FoundRows find(const RowLookup& lookup);

 private:
  std::vector<Searcher> searchers_;
};

}  // namespace edgestep
