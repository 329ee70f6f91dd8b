// The keys that join points to their nearest neighbours, which both models have.
#pragma once

#include "data/edges/point_table.h"
#include "run/config/schema.h"

namespace edgestep {

Codec<ColumnChoice> column_choice();
void add_neighbour_count(Schema& schema, Index& k, bool& with_self);

Codec<SearchMode> search_mode();
/// Adds data.points, and the section `graph` that says how they are joined.
void add_point_source(Schema& schema, PointSource& points);
/// Rejects those keys unless they describe a graph, or are all left at their defaults.
void check_point_source(const Schema& schema, const PointSource& points);

}  // namespace edgestep
