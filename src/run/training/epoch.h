#pragma once

#include <functional>
#include <optional>

#include "runtime/archive.h"

namespace edgestep {

/// The figure that judges a model beside its loss, such as its accuracy.
struct ScoreKind {
  std::string name;
  std::function<std::string(double)> format;
};

struct Epoch {
  struct Validation {
    struct Part {
      double loss = 0;
      double score = 0;
    };

    double loss = 0;
    double score = 0;         ///< of the first output
    std::vector<Part> parts;  ///< each output's own figures, if the outputs have names
  };

  Index number = 0;  ///< from 1
  double loss = 0;
  double seconds = 0;  ///< of training, without validation
  std::optional<Validation> validation;
  double share_done = 1;  ///< below 1 in a report from within the epoch
};

/// Saves a history, or reads one into an empty list. Each validation has so many `parts`.
void transfer(Archive& archive, const std::string& name, std::vector<Epoch>& history,
              std::size_t parts = 0);

using EpochObserver = std::function<void(const Epoch&)>;

}  // namespace edgestep
