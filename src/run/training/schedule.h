#pragma once

#include <cmath>
#include <numbers>

#include "base/types.h"

namespace edgestep {

/// The learning rate's course, which changes between epochs as with PyTorch's StepLR and
/// CosineAnnealingLR.
struct Schedule {
  enum class Kind { constant, step, cosine };

  Kind kind = Kind::constant;
  Index step_epochs = 10;
  double step_factor = 0.1;

  /// The share of the first rate in `epoch`, from 0, of `epochs`.
  double share(Index epoch, Index epochs) const {
    if (kind == Kind::step) return std::pow(step_factor, epoch / step_epochs);
    if (kind == Kind::constant) return 1;
    const double done = static_cast<double>(epoch) / static_cast<double>(epochs);
    return (1 + std::cos(std::numbers::pi * done)) / 2;
  }
};

}  // namespace edgestep
