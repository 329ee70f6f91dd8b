#pragma once

#include "embedding/attributes/attribute_source.h"
#include "run/config/schema.h"

namespace edgestep {

/// Adds data.attributes, which is one source or a list of them. The keys of a single source can
/// also be set one by one.
void add_attributes(Schema& schema, std::vector<AttributeSource>& sources);

/// Rejects a source without a file, and more sources than a graph has sides.
void check_attributes(const Schema& schema, const std::vector<AttributeSource>& sources);

}  // namespace edgestep
