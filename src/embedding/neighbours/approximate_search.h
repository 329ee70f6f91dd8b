// Nearly all the best rows of many queries, in far fewer comparisons than there are pairs.
//
// The queries are clustered, and each cluster searches its own candidates exactly. How far those
// reach is read off the true answers of a sample, so the data decide how much is searched. Another
// sample then measures the result. No step depends on the number of threads.
#pragma once

#include <string>

#include "data/graph/graph.h"
#include "embedding/neighbours/candidate_rule.h"

namespace edgestep {

struct NeighbourQuestion {
  Nearness nearness = Nearness::distance;
  Matrix<const float> queries;
  Matrix<const float> table;  ///< may be the same matrix as the queries
  std::vector<Node> rows;     ///< the rows that may be found, in rising order; at least one
  /// Each has a query as its source, and a row that it may not find as its target.
  std::vector<Edge> ruled_out;
  Index top = 0;
  /// The recall that the first round is laid out for. Its distance from least_recall covers the
  /// chance in both samples, so that a second round is rare.
  double first_aim = 0.985;
};

struct NeighbourAnswer {
  /// The scores are cosines or products. For distances they only give the order.
  FoundRows found;
  double recall = 1;    ///< the share of a sample's true best rows that were found
  Index sample = 0;     ///< how many queries that sample has, or 0 if the search was exact
  double compared = 1;  ///< the share of all the pairs that the last round compared
  int rounds = 1;

  /// As in "searched 1.2% of the pairs; the recall is 0.986 on a sample of 512".
  std::string describe() const;
};

class ApproximateSearch {
 public:
  static constexpr double least_recall = 0.97;

  /// Whether an exact search of this size would take so long that `auto` avoids it. The device has
  /// no say, or it would change the result by more than rounding.
  static bool is_worth_it(Index queries, Index rows, Index columns);
  /// Roughly how long a search takes on one core, unless the points fill many dimensions.
  static double estimate_seconds(Index queries, Index columns);

  /// The question's matrices must outlive the search.
  ApproximateSearch(Backend& backend, MemoryPlan& plan, NeighbourQuestion question);

  /// Call once, when the plan is allocated.
  NeighbourAnswer run();

 private:
  struct Sample {
    View<const Node> queries;
    FoundRows truth;
  };

  void prepare();
  RowLookup lookup(View<const Node> queries, View<const Node> rows) const;
  FoundRows find_exactly(View<const Node> queries);
  NeighbourAnswer search(View<const Node> shuffled);
  CandidateRule make_rule();
  float reach_for(double recall, const CandidateRule& rule, View<const Sample> samples) const;
  /// The share of the true rows of a sample's query i that are among its candidates.
  double share_within(float reach, const CandidateRule& rule, const Sample& sample, Index i) const;
  NeighbourAnswer search_within(float reach, const CandidateRule& rule);
  void finish(FoundRows& found) const;

  Backend& backend_;
  NeighbourQuestion question_;
  std::vector<float> origin_;
  SearchVectors vectors_;
  RuledOutRows ruled_out_;  ///< as places among the question's rows
  SearchTable table_;
  QueryClusters clusters_;
  Searchers searchers_;
};

}  // namespace edgestep
