#include "run/tuning/tuning_config.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "edgestep/error.h"

namespace edgestep {
namespace {

using namespace codec;
using Space = decltype(TuningConfig::space);

/// Keys may be dotted or nested, as anywhere.
void add_choices(Space& space, const std::string& key, const Value& value) {
  if (value.kind == Value::Kind::map) {
    for (const Value& item : value.items)
      add_choices(space, key.empty() ? item.key : key + '.' + item.key, item);
    return;
  }
  // These would change what the trials are judged by, or what they have seen.
  constexpr std::array fixed{"model.kind",          "model.purpose", "model.warm_start",
                             "train.class_weights", "train.epochs",  "train.seed"};
  const bool in_section =
      key.starts_with("model.") || key.starts_with("train.") || key.starts_with("graph.");
  if (!in_section || std::count(fixed.begin(), fixed.end(), key) > 0 || value.items.empty()) {
    throw InputError(
        fmt::format("{}: tune.space has {}, but it takes lists of values for the keys of graph, "
                    "model and train, other than {}",
                    value.origin, quote(key), fmt::join(fixed, ", ")));
  }
  for (Value& choice : space.emplace_back(value.items)) choice.key = key;
}

Codec<Space> space() {
  return {"a map from keys to lists of values",
          [](const Value& value) -> std::optional<Space> {
            Space space;
            if (value.kind == Value::Kind::map) add_choices(space, "", value);
            return space.empty() ? std::nullopt : std::optional(space);
          },
          [](const Space&) { return Value(); }};
}

Schema make_schema(TuningConfig& config) {
  Schema schema;
  schema.add("tune.space", config.space, space(),
             "The values to try for each key. Each model has a default.");
  schema.add("tune.trials", config.trials, integer(2, 10000),
             "How many combinations start, the configuration's own among them.");
  schema.add("tune.holdout", config.holdout, share(),
             "For embeddings: the share of the training edges that judges them.");
  schema.add("tune.seed", config.seed, seed(), "Decides the combinations, and those edges.");
  return schema;
}

std::vector<Value> take_section(std::vector<Value>& items) {
  const auto is_other = [](const Value& item) {
    return item.key != "tune" && !item.key.starts_with("tune.");
  };
  const auto first = std::stable_partition(items.begin(), items.end(), is_other);
  std::vector<Value> taken(first, items.end());
  items.erase(first, items.end());
  return taken;
}

}  // namespace

void TuningConfig::default_to(const std::string& yaml) {
  if (!has_default_space) return;
  space.clear();
  add_choices(space, "", parse_yaml(yaml, "the default tune.space"));
}

TuningConfig take_tuning_config(const ModelTraits& model, Value& document,
                                std::vector<Value>& assignments) {
  TuningConfig config;
  make_schema(config).read({Value::Kind::map, "", take_section(document.items)},
                           take_section(assignments));
  config.has_default_space = config.space.empty();
  config.default_to(model.tuning_space);
  return config;
}

std::vector<KeyReference> tuning_keys() {
  TuningConfig defaults;
  return make_schema(defaults).reference();
}

}  // namespace edgestep
