#include "run/config/records.h"

#include <algorithm>
#include <array>
#include <map>

#include "run/config/run_config.h"

namespace edgestep {
namespace {

using Settings = std::map<std::string, std::string>;

struct AddedKey {
  ModelKind kind;
  const char* name;
  const char* value_before;
};

/// Every key that has been added since the first release.
constexpr std::array added_keys{AddedKey{ModelKind::edge_conv, "data.check", "first"}};

bool cannot_change_result(const std::string& key) {
  return key == "run" || key == "data.files" || key == "data.tu" || key == "data.check" ||
         key == "model.weights" || key == "model.warm_start" || key.ends_with(".file");
}

void flatten(const std::string& key, const Value& value, Settings& settings) {
  if (cannot_change_result(key)) return;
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

Value complete_record(Value record) {
  const ModelKind kind = find_model_kind(record, {});
  for (const AddedKey& key : added_keys) {
    if (key.kind != kind || find_setting(record, {}, key.name) != nullptr) continue;
    record.items.push_back({Value::Kind::scalar, key.value_before, {}, key.name, record.origin});
  }
  return record;
}

std::vector<std::string> lost_keys(const Value& record) {
  if (find_model_kind(record, {}) != ModelKind::watch_your_step) return {};
  // The first key of each group always has a value, so its absence shows that the group was lost.
  const std::vector<std::vector<std::string>> groups{
      {"evaluate.recall_at", "evaluate.refit", "evaluate.folds", "evaluate.links.holdout"},
      {"data.directed", "data.weighted", "data.duplicates", "data.bipartite"}};
  std::vector<std::string> lost;
  for (const std::vector<std::string>& group : groups) {
    if (find_setting(record, {}, group.front()) != nullptr) continue;
    std::copy_if(group.begin(), group.end(), std::back_inserter(lost),
                 [&](const std::string& key) { return find_setting(record, {}, key) == nullptr; });
  }
  return lost;
}

std::vector<Difference> find_differences(const Value& before, const Value& after) {
  Settings earlier;
  Settings later;
  flatten("", complete_record(before), earlier);
  flatten("", after, later);
  for (const std::string& key : lost_keys(before)) later.erase(key);
  for (const auto& setting : earlier) later.emplace(setting.first, "not set");
  std::vector<Difference> differences;
  for (const auto& [key, text] : later) {
    const std::string& was = earlier.emplace(key, "not set").first->second;
    if (was != text) differences.push_back({key, was, text});
  }
  return differences;
}

}  // namespace edgestep
