#include "data/graph_sets/standardisation.h"

#include <cmath>

namespace edgestep {

void FeatureMoments::measure(Matrix<const float> rows) {
  count_ = static_cast<double>(rows.rows);
  mean_.assign(rows.columns, 0);
  squares_.assign(rows.columns, 0);
  // Measuring from the first row keeps a large mean from cancelling the spread's digits.
  for (Index row = 1; row < rows.rows; ++row) {
    for (Index i = 0; i < rows.columns; ++i) {
      const double distance = double{rows(row, i)} - rows(0, i);
      mean_[i] += distance;
      squares_[i] += distance * distance;
    }
  }
  for (Index i = 0; i < rows.columns && rows.rows > 0; ++i) {
    squares_[i] -= mean_[i] * mean_[i] / count_;
    mean_[i] = rows(0, i) + mean_[i] / count_;
  }
}

/// Chan, Golub and LeVeque's update.
void FeatureMoments::add(const FeatureMoments& other) {
  if (other.count_ == 0) return;
  mean_.resize(other.mean_.size());
  squares_.resize(other.mean_.size());
  const double share = other.count_ / (count_ + other.count_);
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const double distance = other.mean_[i] - mean_[i];
    mean_[i] += distance * share;
    squares_[i] += other.squares_[i] + distance * distance * count_ * share;
  }
  count_ += other.count_;
}

Standardisation FeatureMoments::standardisation() const {
  if (count_ == 0) return {};
  Standardisation result{mean_};
  for (const double squares : squares_)
    result.deviation.push_back(squares > 0 ? std::sqrt(squares / count_) : 1);
  return result;
}

}  // namespace edgestep
