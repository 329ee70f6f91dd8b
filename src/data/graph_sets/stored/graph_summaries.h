#pragma once

#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// Gives the last file's arrays of graphs each summary that these formulas have and that it lacks,
/// under the summary's text. One pass over the nodes serves them all, and it reads only the
/// selected graphs.
void add_summaries(const SetFiles& files, const std::vector<Formula>& formulas,
                   View<const char> is_selected, SlabCache& cache);

}  // namespace edgestep
