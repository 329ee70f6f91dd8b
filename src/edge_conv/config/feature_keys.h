// The keys of one feature, target or weight.
#pragma once

#include "data/graph_sets/stored/source.h"
#include "run/config/schema.h"

namespace edgestep {

/// Adds `key`.dataset and `key`.columns.
void add_part(Schema& schema, const std::string& key, ArrayPart& part, std::string help,
              std::string columns_help = "That dataset's column, if it has several.");
void check_part(const Schema& schema, const std::string& key, const ArrayPart& part);

/// `key` names it in messages.
Codec<FeatureSource> feature_codec(const std::string& key);
/// Those that only a target has, or else the others.
std::vector<KeyReference> feature_keys(const std::string& key, bool of_target);

Codec<std::optional<Formula>> formula_codec(const std::string& key);

}  // namespace edgestep
