// The keys that say how to read a table or a list of pairs, and the commands that have no others.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/attributes/attribute_source.h"
#include "run/config/schema.h"

namespace edgestep {

Codec<std::string> column_codec();
Codec<std::optional<std::uint8_t>> side_codec();
Codec<std::optional<char>> decimal_codec();
void add_table(Schema& schema, const std::string& key, TableSource& table);
void add_pairs(Schema& schema, const std::string& key, EdgeSource& pairs, std::string help);
/// data.edges, with its weights.
void add_edge_list(Schema& schema, EdgeSource& edges, bool& verbatim);
Codec<Duplicates> duplicates_codec();

/// Reads the keys of `score`, which are those of an edge list, under `pairs`.
EdgeSource read_pairs_config(const std::vector<Value>& assignments);

/// The keys of `extend`.
struct ExtensionConfig {
  EdgeSource edges;  ///< without a file if there are only attributes
  std::vector<AttributeSource> attributes;
  bool verbatim = false;
  std::optional<bool> weighted;
  std::optional<Duplicates> duplicates;
};
ExtensionConfig read_extension_config(const std::vector<Value>& assignments);
std::vector<KeyReference> extension_keys();

}  // namespace edgestep
