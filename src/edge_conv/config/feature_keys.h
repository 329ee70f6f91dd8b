// The keys of one feature, target or weight.
#pragma once

#include "data/graph_sets/stored/source.h"
#include "run/config/schema.h"

namespace edgestep {

inline constexpr const char* one_column_help = "That dataset's column, if it has several.";

/// Adds a key whose value is no field of its own, but is kept by `set` and found again by `get`.
template <class T, class Get, class Set>
Schema::Key& add_indirect(Schema& schema, const std::string& name, const Codec<T>& codec, Get get,
                          Set set, const std::string& help) {
  const auto parsed = std::make_shared<T>();
  Schema::Key& key = schema.add(name, *parsed, codec, help);
  key.read = [parsed, set, read = key.read](const Value& value) {
    return read(value) && (set(*parsed), true);
  };
  key.write = [get, format = codec.format] { return format(get()); };
  return key;
}

/// Adds `key`.dataset and `key`.columns.
void add_part(Schema& schema, const std::string& key, ArrayPart& part, std::string help,
              std::string columns_help = one_column_help);
void check_part(const Schema& schema, const std::string& key, const ArrayPart& part);

/// Messages call the feature `key`.
Codec<FeatureSource> feature_codec(const std::string& key);
Codec<std::vector<FeatureSource>> feature_list(const std::string& key);
/// With `of_target`, the keys that only a target has; otherwise all the other keys of a feature.
std::vector<KeyReference> feature_keys(const std::string& key, bool of_target);

Codec<std::optional<Formula>> formula_codec(const std::string& key);

}  // namespace edgestep
