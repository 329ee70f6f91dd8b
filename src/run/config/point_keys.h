// The keys that join points to their nearest neighbours, which both models have.
#pragma once

#include "data/graph_sets/stored/source.h"
#include "run/config/schema.h"

namespace edgestep {

Codec<ColumnChoice> column_choice();
void add_neighbour_count(Schema& schema, Index& k, bool& with_self);

}  // namespace edgestep
