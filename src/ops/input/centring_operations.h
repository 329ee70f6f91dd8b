#pragma once

#include "base/view.h"

namespace edgestep {

class CentringOperations {
 public:
  virtual ~CentringOperations() = default;

  /// rows ← rows − shares · the mean of their graph's rows, by column.
  virtual void centre_graphs(View<const Index> graph_offsets, View<const double> shares,
                             Matrix<float> rows) = 0;
};

}  // namespace edgestep
