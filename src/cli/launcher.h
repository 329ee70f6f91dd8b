#pragma once

#include "base/view.h"

namespace edgestep::cli {

/// Runs this program again as several ranks, through mpirun, and returns its exit status.
int launch_ranks(Index count, View<char*> arguments);

}  // namespace edgestep::cli
