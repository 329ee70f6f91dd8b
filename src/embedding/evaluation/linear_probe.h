#pragma once

#include "base/view.h"
#include "data/graph/node_labels.h"

namespace edgestep {

struct ProbeMetrics {
  double accuracy = 0;   ///< over all labelled nodes, each predicted in its own fold
  double deviation = 0;  ///< the sample standard deviation of the folds' accuracies
  double majority = 0;   ///< the largest class's share
};

/// Cross-validates a logistic regression on the embeddings, each scaled to unit length. A fold's
/// ridge penalty is chosen within its training part. Needs at least `folds` labelled nodes.
ProbeMetrics linear_probe(Matrix<const float> embeddings, const NodeLabels& labels, int folds,
                          std::uint64_t seed);

}  // namespace edgestep
