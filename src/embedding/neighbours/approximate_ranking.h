// `similar` and `recommend` with --search.
#pragma once

#include "data/edges/point_table.h"
#include "embedding/ranking/table_search.h"
#include "runtime/context.h"

namespace edgestep {

/// A blend draws shortlists of its own, so only cosines and products are searched approximately.
bool ranks_approximately(SearchMode mode, const RankingTask& task, const LinkModel& model);

/// Gives nearly what a TableSearch would, and notes the recall. The sources are clustered, so they
/// must all come at once.
BestRows rank_approximately(const Context& context, Backend& backend, const LinkModel& model,
                            const RankingTask& task, const Sources& sources, const Among& among);

}  // namespace edgestep
