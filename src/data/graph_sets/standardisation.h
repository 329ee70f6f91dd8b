#pragma once

#include <vector>

#include "base/view.h"

namespace edgestep {

/// feature ← (feature − mean) / deviation. The nodes' features come first, and then the graphs'.
/// With no columns, it changes nothing.
struct Standardisation {
  std::vector<double> mean;
  std::vector<double> deviation;
  /// Each feature of a node then loses this share of its mean over the node's graph. It is empty if
  /// none does.
  std::vector<double> centring;
};

/// The mean and the spread of each feature over some nodes.
class FeatureMoments {
 public:
  /// Replaces the moments by those of the rows.
  void measure(Matrix<const float> rows);
  void add(const FeatureMoments& other);
  /// A constant feature is only centred.
  Standardisation standardisation() const;

 private:
  double count_ = 0;
  std::vector<double> mean_;
  std::vector<double> squares_;  ///< summed, of the distances from the mean
};

}  // namespace edgestep
