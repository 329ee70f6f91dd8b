#pragma once

#include <vector>

#include "base/view.h"

namespace edgestep {

/// Gives each item a fold at random, so that the folds have nearly equal shares of every class. An
/// item of a negative class gets -1.
std::vector<int> stratified_folds(View<const int> classes, int folds, std::uint64_t seed);

}  // namespace edgestep
