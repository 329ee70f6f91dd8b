#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgestep {

/// A YAML node that remembers where it was written.
struct Value {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;
  std::vector<Value> items;    ///< the items of a list or a map
  std::string key;             ///< set for an item of a map
  std::string origin;          ///< the place for messages, such as "config.yaml:12"
  std::filesystem::path base;  ///< the folder that a relative path starts from

  bool empty() const { return text.empty() && items.empty(); }
  /// Describes the value for messages, as in "'abc'" or "a list".
  std::string describe() const;
};

Value scalar(std::string text);

Value load_yaml(const std::filesystem::path& file);

/// `source` starts the messages, and relative paths start from the working folder.
Value parse_yaml(const std::string& text, const std::string& source);

/// What parsing the value's YAML would give.
Value as_parsed(Value value, const std::string& source);

/// The value of "KEY=VALUE", with its key.
Value parse_assignment(const std::string& assignment);

/// A path from the command line, as the value of `key`.
Value path_argument(std::string key, const std::filesystem::path& path);

/// What a document, and the assignments after it, give for a key such as "model.kind".
const Value* find_setting(const Value& document, const std::vector<Value>& assignments,
                          std::string_view name);

/// Spells a value as YAML, without a final line break. A list of scalars takes one line.
std::string to_yaml(const Value& value);

}  // namespace edgestep
