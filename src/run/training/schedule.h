#pragma once

#include <vector>

#include "base/types.h"

namespace edgestep {

class Schema;

/// The learning rate's course. It changes between epochs as with PyTorch's StepLR,
/// CosineAnnealingLR and ReduceLROnPlateau, or as with weaver's flat+decay. A warm-up scales the
/// rate of the first steps.
struct Schedule {
  enum class Kind { constant, step, cosine, plateau, flat_decay };

  Kind kind = Kind::constant;
  Index step_epochs = 10;
  double step_factor = 0.1;
  double final_rate = 0;
  double warmup = 0;  ///< a share of the steps

  void add_keys(Schema& schema);
  /// Rejects the keys that the chosen kind does not use.
  void check(const Schema& schema, double first_rate) const;

  bool follows_validation() const { return kind == Kind::plateau; }
  /// The rate of `epoch`, from 0, of `epochs`. `losses` are those of the validations before it.
  double rate(double first_rate, Index epoch, Index epochs,
              const std::vector<double>& losses = {}) const;
  /// The share of its epoch's rate that `step`, from 0, of `steps` takes.
  double warmth(Index step, Index steps) const;
};

}  // namespace edgestep
