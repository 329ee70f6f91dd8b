// Which rows a cluster of queries searches. A row has a shortfall for each centre, and is a
// candidate for every cluster where that is at most the reach times the cluster's spread.
//
// For distances and cosines, the shortfall is half of how much farther the centre is, in squares,
// than the row's nearest centre. A row thus joins its own cluster, and those at whose border it
// lies. For products, a short row is of use to no query, so the shortfall is how far the row's
// product with the centre lies below those of the centre's own best rows.
#pragma once

#include "embedding/neighbours/query_clusters.h"

namespace edgestep {

class CandidateRule {
 public:
  /// `nearest_scores` has each row's lifted product with its nearest centre.
  static CandidateRule by_borders(const QueryClusters& clusters, const SearchTable& table,
                                  std::vector<float> nearest_scores);
  /// `best` has the best rows of each centre.
  static CandidateRule by_products(const QueryClusters& clusters, const SearchTable& table,
                                   const FoundRows& best);

  /// The least reach at which the row is a candidate for the cluster.
  float reach_for(Index cluster, Index row) const;

  using Visitor = std::function<void(Index cluster, View<const Node> candidates)>;
  /// Visits at most Searcher::most_centres clusters in turn, each with its rows in rising order.
  void for_each_cluster(Searcher& searcher, RowRange clusters, float reach,
                        const Visitor& visit) const;
  /// What one such call holds on the host.
  static Index bytes_per_searcher(Index rows) {
    return Searcher::most_centres * divide_up(rows, 8) + rows * Index{sizeof(Node)};
  }

 private:
  CandidateRule(const QueryClusters& clusters, const SearchTable& table)
      : clusters_(clusters), table_(table) {}

  const QueryClusters& clusters_;
  const SearchTable& table_;
  // shortfall = row_bars_[row] + centre_bars_[cluster] − row · centre
  std::vector<float> row_bars_;
  std::vector<float> centre_bars_;
};

}  // namespace edgestep
