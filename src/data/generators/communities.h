#pragma once

#include "data/graph/graph.h"
#include "edgestep/generate.h"

namespace edgestep {

Index community_count(const CommunitiesOptions& options);

/// A degree-corrected block model: an undirected graph with exactly the edges asked for, no self
/// loop and no isolated node. Node i is in community i mod community_count().
Graph make_communities(const CommunitiesOptions& options);

}  // namespace edgestep
