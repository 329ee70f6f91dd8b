#pragma once

#include <map>
#include <set>

#include "run/config/codec.h"

namespace edgestep {

struct KeyReference {
  std::string name;
  std::string expected;
  std::string default_value;  ///< "required", or empty if there is none
  std::string help;
};

/// The keys of a configuration, each bound to the field that it sets. Parsing, checking, the
/// resolved file, --help and the reference page all come from this one list. A field's value at
/// the time it is added is its default.
///
/// A section whose first key is `file` or `dataset` may be written as that key's value alone.
class Schema {
 public:
  struct Key {
    std::string name;  ///< "model.dimension"
    std::string help;
    std::string expected;
    std::function<bool(const Value&)> read;
    std::function<Value()> write;
    bool required = false;
    std::vector<KeyReference> members;  ///< the keys within its value, if that has any
  };

  template <class T>
  Key& add(std::string name, T& field, const Codec<T>& codec, std::string help) {
    const auto read = [&field, parse = codec.parse](const Value& value) {
      std::optional<T> parsed = parse(value);
      if (parsed) field = std::move(*parsed);
      return parsed.has_value();
    };
    return keys_.emplace_back(Key{std::move(name), std::move(help), codec.expected, read,
                                  [&field, format = codec.format] { return format(field); }});
  }

  /// A key that has one possible value, and so needs no field.
  Key& add_constant(std::string name, const std::string& only, std::string help);

  /// Sets the fields from a document, then from assignments that each replace their whole key.
  /// Throws InputError for an unknown, repeated, missing or ill-formed key.
  void read(const Value& document, const std::vector<Value>& assignments);

  /// What read() would find for each of these keys, whichever way it was written.
  static std::map<std::string, Value> by_key(const std::vector<KeyReference>& keys,
                                             const Value& document,
                                             const std::vector<Value>& assignments);

  /// Whether the key, or any key under it, was set.
  bool was_given(const std::string& name) const;
  std::set<std::string> given_keys() const;
  /// Throws InputError that points at where the key, or one under it, was set.
  [[noreturn]] void reject(const std::string& name, std::string_view cause) const;
  /// Rejects a key that differs from its default but is not `used`, for want of the `other`.
  void needs(const std::string& name, bool changed, bool used, const std::string& other) const {
    if (changed && !used) reject(name, "has no effect without " + other);
  }

  /// The fields' present values. A section whose own first key is an empty `file` is left out.
  Value write() const;
  /// Call before read(), for the defaults.
  std::vector<KeyReference> reference() const;

 private:
  void collect_all(const Value& document, const std::vector<Value>& assignments);
  void collect(const std::string& name, const Value& value);
  const Key* find(const std::string& name) const;
  /// Returns the section's first key, or null if there is no such section.
  const Key* first_in(const std::string& section) const;
  bool describes_absent_file(const Key& key) const;
  std::string nearest(const std::string& name) const;

  std::vector<Key> keys_;
  std::map<std::string, Value> given_;
};

}  // namespace edgestep
