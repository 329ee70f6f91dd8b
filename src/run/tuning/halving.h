// Successive halving (Jamieson and Talwalkar 2016): many candidates train briefly, and few fully.
#pragma once

#include <functional>
#include <vector>

#include "base/types.h"

namespace edgestep {

struct Attempt {
  Index candidate = 0;
  Index epochs = 0;
  double merit = 0;  ///< higher is better
};

/// Three rounds, of a quarter, a half and all of the epochs; the best third go on to the next.
/// Candidate 0 always does, so that the winner is no worse than it. Returns the last round, best
/// first.
std::vector<Attempt> halve_successively(
    Index candidates, Index epochs,
    const std::function<double(Index candidate, Index epochs)>& merit);

/// Up to `count` different combinations, each a choice below every one of `sizes`.
std::vector<std::vector<Index>> draw_combinations(const std::vector<Index>& sizes, Index count,
                                                  std::uint64_t seed);

}  // namespace edgestep
