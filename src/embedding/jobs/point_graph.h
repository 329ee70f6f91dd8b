#pragma once

#include "embedding/embedding_config.h"
#include "run/machine.h"

namespace edgestep {

/// The graph that leads from each point of `config.points` to its nearest neighbours.
NamedGraph build_point_graph(const EmbeddingConfig& config, Machine& machine);

}  // namespace edgestep
