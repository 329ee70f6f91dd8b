// A recommendation is explained by the source's own neighbour that it owes most to. Every signal
// that depends on the source's edges is a sum with a part for each edge. The edge whose parts are
// missed most, when the score is computed without them, is the reason.
#pragma once

#include <functional>
#include <vector>

#include "embedding/ranking/fold_in.h"
#include "embedding/ranking/row_finder.h"
#include "embedding/ranking/signals.h"

namespace edgestep {

/// For each source, the reason for each of its recommendations; no_node if no edge counts.
using Reasons = std::vector<std::vector<Node>>;

/// Gives the FoldIn of a side.
using FoldInOf = std::function<const FoldIn&(std::uint8_t side)>;

/// For a blend, `meter` must have walked these sources last. Otherwise it is null.
Reasons explain(const LinkModel& model, const FoldInOf& fold_in_of, const Sources& sources,
                const BestRows& best, SignalMeter* meter);

}  // namespace edgestep
