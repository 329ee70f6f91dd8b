#include "config/differences.h"

#include <algorithm>
#include <map>

namespace edgestep {
namespace {

using Settings = std::map<std::string, std::string>;

bool is_a_place(const std::string& key) {
  return key == "run" || key == "data.files" || key == "data.tu" || key == "model.weights" ||
         key == "model.warm_start" || key.ends_with(".file");
}

void flatten(const std::string& key, const Value& value, Settings& settings) {
  if (is_a_place(key)) return;
  const auto is_map = [](const Value& item) { return item.kind == Value::Kind::map; };
  if (is_map(value)) {
    for (const Value& item : value.items) {
      flatten(key.empty() ? item.key : key + '.' + item.key, item, settings);
    }
  } else if (std::any_of(value.items.begin(), value.items.end(), is_map)) {
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      flatten(key + '[' + std::to_string(i) + ']', value.items[i], settings);
    }
  } else {
    std::string& text = settings[key] = to_yaml(value);
    std::replace(text.begin(), text.end(), '\n', ' ');
  }
}

}  // namespace

std::vector<Difference> find_differences(const Value& before, const Value& after) {
  Settings earlier;
  Settings later;
  flatten("", before, earlier);
  flatten("", after, later);
  for (const auto& setting : earlier) later.emplace(setting.first, "not set");
  std::vector<Difference> differences;
  for (const auto& [key, text] : later) {
    const std::string& was = earlier.emplace(key, "not set").first->second;
    if (was != text) differences.push_back({key, was, text});
  }
  return differences;
}

}  // namespace edgestep
