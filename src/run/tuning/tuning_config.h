// The section `tune`, which the other commands pass over.
#pragma once

#include "run/config/run_config.h"

namespace edgestep {

struct TuningConfig {
  /// For each key, the values to try, each with that key.
  std::vector<std::vector<Value>> space;
  bool has_default_space = false;
  Index trials = 27;
  double holdout = 0.1;
  std::uint64_t seed = 0;

  /// Takes this space, unless the user gave one.
  void default_to(const std::string& yaml);
};

/// Checks the section, and takes it out of the document and the assignments.
TuningConfig take_tuning_config(const ModelTraits& model, Value& document,
                                std::vector<Value>& assignments);

std::vector<KeyReference> tuning_keys();

}  // namespace edgestep
