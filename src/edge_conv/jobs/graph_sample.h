// A bounded sample of a set, for what must be known of its features without a pass over them all.
#pragma once

#include "edge_conv/jobs/graph_scan.h"

namespace edgestep {

struct SampleLimits {
  Index graphs;
  Index values;  ///< of all the nodes' features
};

/// Some of the graphs, in their order and spread evenly over them, or all if they are within the
/// limits. They come in runs where a compressed file would otherwise be decoded whole.
std::vector<Index> sample_graphs(const GraphSet& set, View<const Index> graphs,
                                 SampleLimits limits);

/// A few statistics of each feature, over the nodes of each of some graphs. Those of an empty graph
/// are 0.
class GraphStatistics {
 public:
  enum Kind : Index { mean, deviation, least, greatest, kinds };

  GraphStatistics(const GraphScan& scan, const GraphSet& set, View<const Index> graphs);

  Index size() const { return std::ssize(nodes_); }
  Index features() const { return features_; }
  double nodes(Index place) const { return nodes_[place]; }
  double operator()(Index place, Kind kind, Index feature) const {
    return values_[(place * kinds + kind) * features_ + feature];
  }

 private:
  Index features_;
  std::vector<double> nodes_;
  std::vector<double> values_;
};

}  // namespace edgestep
