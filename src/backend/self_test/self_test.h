#pragma once

#include "backend/self_test/workbench.h"

namespace edgestep {

/// A group of operations. A job tests only those it uses, as each library takes long to start.
enum class Operations { walks, powers, neighbours, layers, optimisers, spectra, rankings };

inline std::vector<Operations> all_operations() {
  return {Operations::walks,      Operations::powers,  Operations::layers,
          Operations::optimisers, Operations::spectra, Operations::rankings};
}

inline constexpr Index self_test_nodes = 75;

std::vector<Trial> run_trials(Backend& backend, const std::vector<Operations>& groups,
                              Index nodes = self_test_nodes, bool timed = false);

/// The operations whose results differ by more than 1e-4 of the largest, in the order of running.
/// Later ones take the results of earlier ones, so the first is to blame.
std::vector<std::string> find_disagreements(const std::vector<Trial>& found,
                                            const std::vector<Trial>& expected);

/// Throws Error if the device disagrees with the CPU.
void require_agreement(Backend& backend, const std::vector<Operations>& groups);

}  // namespace edgestep
