#include "run/config/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

bool is_within(const std::string& name, const std::string& section) {
  return name == section || name.starts_with(section + '.');
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

/// Levenshtein's.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Schema::Key& Schema::add_constant(std::string name, const std::string& only, std::string help) {
  return keys_.emplace_back(
      Key{std::move(name), std::move(help), only,
          [only](const Value& value) { return lower_case(value.text) == only; },
          [only] { return scalar(only); }});
}

const Schema::Key* Schema::find(const std::string& name) const {
  const auto key = std::find_if(keys_.begin(), keys_.end(),
                                [&](const Key& other) { return other.name == name; });
  return key == keys_.end() ? nullptr : &*key;
}

const Schema::Key* Schema::first_in(const std::string& section) const {
  const auto key = std::find_if(keys_.begin(), keys_.end(), [&](const Key& other) {
    return other.name.starts_with(section + '.');
  });
  return key == keys_.end() ? nullptr : &*key;
}

/// Finds misspelt keys, keys cut short, and right keys in the wrong section.
std::string Schema::nearest(const std::string& name) const {
  const std::string wanted = lower_case(name.substr(0, 100));
  std::string best;
  std::pair<std::size_t, std::size_t> least{SIZE_MAX, 0};
  for (const Key& key : keys_) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = key.name.find('.', end + 1);
      const std::string candidate = key.name.substr(0, end);
      const std::size_t whole = distance(wanted, candidate);
      const std::size_t moved = 2 * distance(last_part(wanted), last_part(candidate)) + 2;
      const std::pair score{std::min(candidate.starts_with(wanted) ? 1 : whole, moved), whole};
      if (score < least) std::tie(least, best) = std::pair(score, candidate);
    }
  }
  return best;
}

void Schema::collect(const std::string& name, const Value& value) {
  if (find(name) != nullptr) {
    const auto [earlier, added] = given_.emplace(name, value);
    if (added) return;
    throw InputError(fmt::format("{}: {} is set again, after {}; keep one", value.origin, name,
                                 earlier->second.origin));
  }
  const Key* first = first_in(name);
  if (first == nullptr) {
    throw InputError(fmt::format("{}: unknown key {}; did you mean {}?", value.origin, quote(name),
                                 quote(nearest(name))));
  }
  if (value.kind == Value::Kind::map || value.kind == Value::Kind::null) {
    for (const Value& item : value.items) collect(name + '.' + item.key, item);
  } else if (first->name == name + ".file" || first->name == name + ".dataset") {
    collect(first->name, value);
  } else {
    throw InputError(fmt::format("{}: {} must be a map of keys, such as {}, but it is {}",
                                 value.origin, name, first->name, value.describe()));
  }
}

void Schema::collect_all(const Value& document, const std::vector<Value>& assignments) {
  if (document.kind != Value::Kind::map && document.kind != Value::Kind::null) {
    throw InputError(fmt::format("{}: expected a map of keys, such as 'data:', but found {}",
                                 document.origin, document.describe()));
  }
  for (const Value& item : document.items) collect(item.key, item);
  for (const Value& assignment : assignments) {
    std::erase_if(given_,
                  [&](const auto& entry) { return is_within(entry.first, assignment.key); });
    collect(assignment.key, assignment);
  }
  std::erase_if(given_, [](const auto& entry) { return entry.second.kind == Value::Kind::null; });
}

std::map<std::string, Value> Schema::by_key(const std::vector<KeyReference>& keys,
                                            const Value& document,
                                            const std::vector<Value>& assignments) {
  Schema names;
  for (const KeyReference& key : keys) names.keys_.push_back({key.name});
  // The reference also lists shorthands, such as model.weights for model.weights.file.
  for (const KeyReference& key : keys)
    std::erase_if(names.keys_, [&](const Key& other) { return other.name + ".file" == key.name; });
  names.collect_all(document, assignments);
  return std::move(names.given_);
}

void Schema::read(const Value& document, const std::vector<Value>& assignments) {
  collect_all(document, assignments);
  for (const Key& key : keys_) {
    const auto value = given_.find(key.name);
    if (value != given_.end() && !key.read(value->second)) {
      reject(key.name,
             fmt::format("must be {}, but it is {}", key.expected, value->second.describe()));
    }
  }
  for (const Key& key : keys_) {
    if (!key.required || was_given(key.name)) continue;
    std::string_view name = key.name;
    if (name.ends_with(".file")) name = name.substr(0, name.rfind('.'));
    throw InputError(fmt::format("{}: {} is missing; it must be {}",
                                 document.origin.substr(0, document.origin.rfind(':')), name,
                                 key.expected));
  }
}

bool Schema::was_given(const std::string& name) const {
  return std::any_of(given_.begin(), given_.end(),
                     [&](const auto& entry) { return is_within(entry.first, name); });
}

std::set<std::string> Schema::given_keys() const {
  std::set<std::string> names;
  for (const auto& entry : given_) names.insert(entry.first);
  return names;
}

void Schema::reject(const std::string& name, std::string_view cause) const {
  const auto given = std::find_if(given_.begin(), given_.end(),
                                  [&](const auto& entry) { return is_within(entry.first, name); });
  throw InputError(fmt::format("{}{} {}", given == given_.end() ? "" : given->second.origin + ": ",
                               name, cause));
}

std::vector<KeyReference> Schema::reference() const {
  std::vector<KeyReference> keys;
  for (const Key& key : keys_) {
    const Value value = key.write();
    keys.push_back({key.name, key.expected,
                    key.required    ? "required"
                    : value.empty() ? ""
                                    : to_yaml(value),
                    key.help});
    keys.insert(keys.end(), key.members.begin(), key.members.end());
  }
  return keys;
}

bool Schema::describes_absent_file(const Key& key) const {
  const std::string section = key.name.substr(0, key.name.rfind('.'));
  const Key* first = first_in(section);
  return first != nullptr && first->name == section + ".file" && first->write().empty();
}

Value Schema::write() const {
  Value root{Value::Kind::map};
  for (const Key& key : keys_) {
    Value value = key.write();
    if (value.empty() || describes_absent_file(key)) continue;
    Value* section = &root;
    std::string_view rest = key.name;
    for (std::size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
      const std::string part(rest.substr(0, dot));
      rest.remove_prefix(dot + 1);
      const auto found = std::find_if(section->items.begin(), section->items.end(),
                                      [&](const Value& item) { return item.key == part; });
      section = found != section->items.end()
                    ? &*found
                    : &section->items.emplace_back(Value{.kind = Value::Kind::map, .key = part});
    }
    value.key = rest;
    section->items.push_back(std::move(value));
  }
  return root;
}

}  // namespace edgestep
