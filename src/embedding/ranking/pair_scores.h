#pragma once

#include <functional>

#include "embedding/ranking/link_model.h"
#include "ops/backend.h"

namespace edgestep {

/// Calls visit(i, signals) for each pair i that has no no_node, from any thread.
void for_each_pair_signals(Backend& backend, const LinkModel& model, const std::vector<Edge>& pairs,
                           const std::function<void(Index, View<const float>)>& visit);

/// Each pair's product or, if the embeddings have a blend, the weighted sum of its signals. A pair
/// with no_node gets NaN.
std::vector<double> score_pairs(Backend& backend, const LinkModel& model,
                                const std::vector<Edge>& pairs);

}  // namespace edgestep
