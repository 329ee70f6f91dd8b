#pragma once

#include "embedding/embedders/embedder.h"

namespace edgestep {

struct Attributes;

/// Makes any embedder's fit use the attributes, unless those are null. The fit sees only the nodes
/// that the edges gave. Vectors that are scored by their cosine are then joined with the
/// attributes. Last, a map from attributes to vectors is fitted, and places the nodes that have few
/// edges.
std::unique_ptr<Fit> with_attributes(std::unique_ptr<Fit> fit, Scoring scoring,
                                     std::shared_ptr<const Attributes> attributes,
                                     std::uint64_t seed);

/// Gives the embeddings of such a fit a map to their factors too, and places the factors of the
/// nodes that have no edges.
void add_factor_map(Backend& backend, const Graph& graph, const Attributes& attributes,
                    Embeddings& embeddings);
MemoryPlan plan_factor_map(Backend& backend, const Attributes& attributes, Index dimension,
                           Index rank);

}  // namespace edgestep
