#pragma once

#include <vector>

#include "base/view.h"

namespace edgestep {

/// Trained node embeddings, on the host.
struct Embeddings {
  Index dimension = 0;
  std::vector<float> values;  ///< a row for each node: its left half, then its right half
  std::vector<float> attention;

  Matrix<const float> matrix() const {
    return as_matrix(view_of(values), std::ssize(values) / dimension, dimension);
  }
};

}  // namespace edgestep
