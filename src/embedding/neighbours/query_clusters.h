#pragma once

#include "embedding/neighbours/searchers.h"

namespace edgestep {

/// Cuts a search's queries into many small clusters, by a few steps of k-means on a sample. The
/// clusters need only be compact, and k_means() would take longer than the search itself.
class QueryClusters {
 public:
  /// Finding the clusters takes time in proportion to their number, while their candidates shrink
  /// only slowly with it.
  static Index count_for(Index queries);

  QueryClusters(Backend& backend, MemoryPlan& plan, Index queries, Index columns);

  /// `shuffled` lists all the queries in a random order.
  void fit(Searchers& searchers, const SearchVectors& vectors, View<const Node> shuffled);

  Index count() const { return count_; }
  /// The centres, lifted for distances.
  const SearchTable& centres() const { return centres_; }
  Index cluster_of(Index query) const { return nearest_.rows[query]; }
  /// A query's lifted product with its own centre.
  float score_of(Index query) const { return nearest_.scores[query]; }
  View<const Node> members(Index cluster) const {
    return view_of(members_).part(offsets_[cluster], offsets_[cluster + 1] - offsets_[cluster]);
  }
  /// The mean squared distance of a cluster's members from its centre.
  float spread(Index cluster) const { return spreads_[cluster]; }

 private:
  /// Gives each of the queries its nearest centre, and lists each cluster's members.
  void assign(Searchers& searchers, const SearchVectors& vectors, View<const Node> queries);
  /// A centre without members stays where it is.
  void move_centres(const SearchVectors& vectors);
  void measure_spreads(const SearchVectors& vectors);

  Index count_;
  SearchTable centres_;
  FoundRows nearest_{0, 1};
  std::vector<Index> offsets_;
  std::vector<Node> members_;
  std::vector<float> spreads_;
};

}  // namespace edgestep
