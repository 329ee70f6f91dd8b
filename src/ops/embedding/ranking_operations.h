#pragma once

#include <cstring>

#include "runtime/scratch.h"

namespace edgestep {

/// A row for each query: its best nodes, in the order of falling scores and then of rising nodes.
/// A row that has too few ends in no_node, with the score 0.
struct Rankings {
  Matrix<Node> nodes;
  Matrix<float> scores;

  Rankings top(Index queries) const { return {nodes.top(queries), scores.top(queries)}; }
  Rankings first(Index ranks) const {
    return {nodes.with_columns(0, ranks), scores.with_columns(0, ranks)};
  }
};

/// A score and a node as one number, which is the smaller the better they rank.
using RankKey = std::uint64_t;
inline constexpr RankKey no_rank = ~RankKey{0};

/// Changes a float's bits so that they fall as a positive float rises, and so that positive floats
/// come before negative ones. It is its own inverse.
EDGESTEP_PORTABLE std::uint32_t reverse_order(std::uint32_t bits) {
  return bits >> 31 == 0 ? bits ^ 0x7FFFFFFFU : bits;
}

EDGESTEP_PORTABLE RankKey rank_key(float score, Index node) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &score, sizeof(bits));
  return RankKey{reverse_order(bits)} << 32 | static_cast<std::uint32_t>(node);
}

EDGESTEP_PORTABLE float score_in(RankKey key) {
  const std::uint32_t bits = reverse_order(static_cast<std::uint32_t>(key >> 32));
  float score = 0;
  std::memcpy(&score, &bits, sizeof(score));
  return score;
}

/// Writes a key's node and score into a ranking. If `rows` is given, the key holds a place in that
/// list.
EDGESTEP_PORTABLE void write_rank(const Rankings& out, Index query, Index rank, RankKey key,
                                  View<const Node> rows = {}) {
  const auto node = static_cast<Node>(key);
  out.nodes(query, rank) = key == no_rank || rows.empty() ? node : rows[node];
  out.scores(query, rank) = key == no_rank ? 0 : score_in(key);
}

/// Some values in each row of a matrix. A row lists a column at most once.
struct SparseLists {
  View<const Index> offsets;  ///< [rows + 1]
  View<const Node> columns;
  View<const float> values;
};

/// One step of a walk: to[q, v] = arrivals[v] · Σ_u from[q, u] · arcs[u, v]. No factor is negative.
struct WalkStep {
  SparseLists arcs;
  Index most_arcs = INT64_MAX;  ///< a node's later arcs are not taken
  bool squares = false;         ///< whether an arc counts with the square of its value
  View<const float> arrivals;   ///< by node; empty when all are 1

  EDGESTEP_PORTABLE Index end_of(Node node) const {
    const Index count = arcs.offsets[node + 1] - arcs.offsets[node];
    return arcs.offsets[node] + (count < most_arcs ? count : most_arcs);
  }
  /// What an arc carries of an amount. It has a floor, because a sum of 0 marks the nodes that were
  /// not reached.
  EDGESTEP_PORTABLE float carried(float amount, Index arc) const {
    const float value = arcs.values[arc];
    const float product = amount * (squares ? value * value : value);
    return product > 1e-25F ? product : 1e-25F;
  }
  EDGESTEP_PORTABLE RankKey key_of(Node node, float sum) const {
    return rank_key(arrivals.empty() ? sum : sum * arrivals[node], node);
  }
};

/// The lists that a WalkStep starts from and ends in, with a list for each query.
struct StepLists {
  SparseLists from;
  /// [queries + 1], from 0: the running total of how many nodes each query may reach. The number of
  /// arcs that it takes is such a bound, and so is `nodes`.
  View<const Index> reach;
  Index total_reach = 0;
  Index nodes = 0;  ///< every node that is reached is below this
  /// The lists of the best nodes, which are ordered and padded as the rows of Rankings are.
  View<const Index> to_offsets;
  View<Node> to_nodes;
  View<float> to_scores;

  EDGESTEP_PORTABLE Index queries() const { return reach.size - 1; }
  EDGESTEP_PORTABLE Rankings to(Index query) const {
    const Index first = to_offsets[query];
    const Index count = to_offsets[query + 1] - first;
    return {{to_nodes.data + first, 1, count}, {to_scores.data + first, 1, count}};
  }
};

/// out[i, b] = queries[query_of[i]] · table[row_of[i]], over the columns of band b alone. The last
/// band is the second half of the columns, the one before it is the second quarter, and so on. The
/// first band has all that are left.
struct RowPairs {
  Matrix<const float> queries;
  Matrix<const float> table;
  View<const Node> query_of;
  View<const Node> row_of;

  EDGESTEP_PORTABLE Index band_end(Index band, Index bands) const {
    return table.columns >> (bands - 1 - band);
  }
};

/// For each query, some rows of a table in rising order.
struct RowLists {
  View<const Index> offsets;  ///< [queries + 1]
  View<const Node> rows;

  EDGESTEP_PORTABLE View<const Node> operator[](Index query) const {
    return rows.part(offsets[query], offsets[query + 1] - offsets[query]);
  }
};

/// score[q, i] = scales[i] · (queries[q] · table[rows[i]]).
struct RowSearch {
  Matrix<const float> queries;
  Matrix<const float> table;
  View<const Node> rows;  ///< the rows to search, in rising order; at least one
  View<const float> scales;
  RowLists ruled_out;  ///< the rows that a query may not find, whether they are searched or not
};

/// The largest sizes that a RowSearch may have.
struct SearchShape {
  Index queries;
  Index table_rows;
  Index columns;
  Index top;
};

class RankingOperations {
 public:
  virtual ~RankingOperations() = default;

  /// Keeps the best of the nodes that the step reaches. The result is identical on every device.
  virtual void propagate(const WalkStep& step, const StepLists& lists, Scratch scratch) = 0;
  virtual Index propagate_scratch_bytes(Index nodes, Index queries, Index total_reach) = 0;

  /// Writes a row for each pair, with a column for each band.
  virtual void band_products(const RowPairs& pairs, Matrix<float> out) = 0;

  /// Writes each query's best rows of the table.
  virtual void best_rows(const RowSearch& search, const Rankings& best, Scratch scratch) = 0;
  virtual Index best_rows_scratch_bytes(const SearchShape& shape) = 0;
};

}  // namespace edgestep
