#include "edge_conv/config/first_model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "edge_conv/config/model_keys.h"
#include "edge_conv/files/model_file.h"

namespace edgestep {
namespace {

constexpr std::array scaling_keys{"centre", "scale", "shift", "clip", "one_hot"};

std::string yaml_of(const Value& map, std::string_view key) {
  const Value* value = find_setting(map, {}, key);
  return value == nullptr ? "" : to_yaml(*value);
}

std::vector<Value> entries_of(const Value* list) {
  if (list == nullptr) return {};
  return list->kind == Value::Kind::list ? list->items : std::vector{*list};
}

/// What a feature reads. A model keeps a look-up table under another path, with the same name.
std::string source_of(const Value& feature) {
  std::string source = yaml_of(feature, "dataset");
  if (find_setting(feature, {}, "file") != nullptr) source.erase(0, source.rfind('/') + 1);
  return source + yaml_of(feature, "columns") + yaml_of(feature, "formula");
}

std::vector<std::string> sources_of(const std::vector<Value>& features) {
  std::vector<std::string> sources(features.size());
  std::ranges::transform(features, sources.begin(), source_of);
  return sources;
}

/// "x" for "hits/x", which another file may have as "pulses/x".
std::string last_name(const std::string& source) { return source.substr(source.rfind('/') + 1); }

/// Whether a column that both lists read has evidently changed its place.
bool moves_a_column(const std::vector<Value>& stored, const std::vector<Value>& listed) {
  const auto columns_of = [](const std::vector<Value>& features) {
    std::vector<std::string> names;
    for (const Value& feature : features) {
      const Value* columns = find_setting(feature, {}, "columns");
      if (columns == nullptr || columns->items.empty()) {
        names.push_back(last_name(source_of(feature)));
        continue;
      }
      for (const Value& column : columns->items)
        names.push_back(last_name(yaml_of(feature, "dataset")) + column.text);
    }
    return names;
  };
  const std::vector<std::string> before = columns_of(stored);
  const std::vector<std::string> after = columns_of(listed);
  if (before.empty() || after.size() < 2 || before == after) return false;
  // An entry may be several columns, so otherwise only the two ends tell.
  const auto has_moved = [&](const std::string& was, const std::string& is) {
    return was != is && std::ranges::count(before, is) > 0 && std::ranges::count(after, is) == 1;
  };
  return std::ranges::is_permutation(before, after) || has_moved(before.front(), after.front()) ||
         has_moved(before.back(), after.back());
}

bool is_scaled(const Value& feature) {
  return yaml_of(feature, "centre") != "false" || yaml_of(feature, "scale") != "1" ||
         yaml_of(feature, "shift") != "0" || !yaml_of(feature, "clip").empty();
}

/// For each stored feature, the place of the listed one that reads the same, or else has the same
/// last name. Those that are left over on both sides are paired in order.
std::vector<std::size_t> pair_features(const std::vector<std::string>& stored,
                                       const std::vector<std::string>& listed) {
  std::vector<std::size_t> unpaired(listed.size());
  std::iota(unpaired.begin(), unpaired.end(), 0);
  std::vector<std::size_t> places(stored.size(), listed.size());
  for (const int pass : {0, 1, 2}) {
    for (std::size_t i = 0; i < stored.size(); ++i) {
      const auto found = std::ranges::find_if(unpaired, [&](std::size_t place) {
        return listed[place] == stored[i] || pass == 2 ||
               (pass == 1 && last_name(listed[place]) == last_name(stored[i]));
      });
      if (places[i] < listed.size() || found == unpaired.end()) continue;
      places[i] = *found;
      unpaired.erase(found);
    }
  }
  return places;
}

class Inheritance {
 public:
  Inheritance(const Schema& schema, const Settings& given, const NetworkConfig& config,
              const Value& stored)
      : schema_(schema),
        given_(given),
        config_(config),
        model_(*config.first_model),
        own_(schema.write()),
        stored_(stored) {}

  std::vector<Value> assignments() && {
    take_network();
    take_wiring();
    take_unless_given("data.formulas_in_float64");
    take_features("data.features");
    take_features("data.graph_features");
    const bool is_standardised = !model_.standardisation.mean.empty();
    if (schema_.was_given("data.standardise") && config_.standardise.has_value() != is_standardised)
      refuse("data.standardise", is_standardised ? "true" : "false");
    if (!config_.weights.has_new_head) take_outputs();
    return std::move(assignments_);
  }

 private:
  [[noreturn]] void refuse(const std::string& key, const std::string& stored,
                           bool is_of_head = false) const {
    schema_.reject(
        key, fmt::format("contradicts {}, which was trained with {}; leave the key out{}. To take "
                         "only that file's weights, set model.weights.settings to new",
                         model_.file.string(), stored.empty() ? "none" : stored,
                         is_of_head ? ", or set model.weights.head to new" : ""));
  }

  void assign(const std::string& key, Value value) {
    value.key = key;
    value.origin = model_.file.string();
    assignments_.push_back(std::move(value));
  }

  void take_unless_given(const std::string& key) {
    const Value* value = find_setting(stored_, {}, key);
    if (value != nullptr && !schema_.was_given(key)) assign(key, *value);
  }

  void take_or_compare(const std::string& key, bool is_of_head) {
    take_unless_given(key);
    if (schema_.was_given(key) && yaml_of(own_, key) != yaml_of(stored_, key))
      refuse(key, yaml_of(stored_, key), is_of_head);
  }

  void take_network() {
    const bool keeps_head = !config_.weights.has_new_head;
    const bool pools_alike = !schema_.was_given("model.pooling") &&
                             !schema_.was_given("model.node_context") &&
                             yaml_of(own_, "data.per_node") == yaml_of(stored_, "data.per_node");
    EdgeConvSettings unused;
    Schema network;
    add_architecture(network, unused);
    for (const KeyReference& key : network.reference()) {
      const bool is_pooling = key.name == "model.pooling" || key.name == "model.node_context";
      const bool is_of_head = is_pooling || key.name.starts_with("model.head.");
      if (keeps_head ? key.name != "model.head.dropout" : !is_of_head) {
        take_or_compare(key.name, is_of_head);
      } else if (keeps_head || (is_pooling ? pools_alike : !schema_.was_given("model.head"))) {
        take_unless_given(key.name);
      }
    }
    if (keeps_head) take_or_compare("data.per_node", true);
  }

  /// The same weights serve other neighbours, so these keys may differ.
  void take_wiring() {
    if (schema_.was_given("data.edges.dataset") || schema_.was_given("data.edges.offsets")) return;
    for (const char* key : {"graph.k", "graph.self", "graph.coordinates"}) take_unless_given(key);
  }

  /// Gives a listed feature the scaling that it leaves out. `typed` is the feature as the user
  /// wrote it. One that reads another dataset may be in other units, and so may be scaled in
  /// another way.
  void take_scaling(const std::string& list, const Value& stored, const Value& typed,
                    Value& feature) const {
    for (const std::string key : scaling_keys) {
      const bool seeks_values = key == "one_hot" && yaml_of(feature, key) == "true";
      const Value* value = find_setting(stored, {}, key);
      if (find_setting(typed, {}, key) == nullptr || (seeks_values && value != nullptr)) {
        std::erase_if(feature.items, [&](const Value& item) { return item.key == key; });
        if (value != nullptr) feature.items.push_back(*value);
      } else if (source_of(feature) == source_of(stored) &&
                 yaml_of(feature, key) != yaml_of(stored, key)) {
        refuse(list, fmt::format("{}: {} for {}", key, value == nullptr ? "none" : to_yaml(*value),
                                 source_of(stored)));
      }
    }
  }

  std::vector<Value> typed_entries(const std::string& key) const {
    return entries_of(find_setting(given_.document, given_.assignments, key));
  }

  void take_features(const std::string& key) {
    if (!schema_.was_given(key)) return take_unless_given(key);
    const std::vector<Value> stored = entries_of(find_setting(stored_, {}, key));
    const std::vector<Value> listed = entries_of(find_setting(own_, {}, key));
    const auto refuse_moves = [&](const std::vector<Value>& features) {
      if (moves_a_column(stored, features))
        refuse(key, fmt::format("another order, {}", fmt::join(sources_of(stored), ", ")));
    };
    if (listed.size() != stored.size()) {
      refuse_moves(listed);
      // The columns are grouped in another way, so no scale can be told to belong to an entry.
      if (!listed.empty() && std::ranges::any_of(stored, is_scaled) &&
          std::ranges::none_of(listed, is_scaled))
        refuse(key, fmt::format("scales for {}", fmt::join(sources_of(stored), ", ")));
      return;
    }
    const std::vector<Value> typed = typed_entries(key);
    const std::vector<std::size_t> places = pair_features(sources_of(stored), sources_of(listed));
    if (key == "data.features" && !std::ranges::is_sorted(places) &&
        !config_.data.coordinates.is_all()) {
      schema_.reject(key, fmt::format("has another order than {}, so graph.coordinates is in "
                                      "doubt; list the features as {}",
                                      model_.file.string(), fmt::join(sources_of(stored), ", ")));
    }
    Value list{Value::Kind::list};
    for (std::size_t i = 0; i < stored.size(); ++i)
      take_scaling(key, stored[i], typed.at(places[i]), list.items.emplace_back(listed[places[i]]));
    refuse_moves(list.items);
    assign(key, std::move(list));
  }

  void take_outputs() {
    const GraphSetSource& data = config_.data;
    const bool is_named = !data.named_outputs.empty();
    if (model_.outputs.are_named()) {
      if (!is_named && (data.has_labels() || data.has_targets()))
        refuse(data.has_labels() ? "data.labels" : "data.targets", "data.outputs", true);
      return is_named ? take_named_outputs() : take_unless_given("data.outputs");
    }
    const Output& trained = model_.outputs.list.front();
    const char* const kind = trained.has_classes() ? "classes" : "targets";
    if (is_named) refuse("data.outputs", fmt::format("one output of {}", kind), true);
    if (trained.has_classes() ? data.has_targets() : data.has_labels())
      refuse(trained.has_classes() ? "data.targets" : "data.labels", kind, true);
    trained.has_classes() ? take_classes(trained) : take_targets(trained);
  }

  static bool reads_same_labels(const Value& own, const Value& stored, const std::string& key) {
    return std::ranges::all_of(std::array{".dataset", ".formula", ".datasets"}, [&](auto* part) {
      return yaml_of(own, key + part) == yaml_of(stored, key + part);
    });
  }

  static Value kept_classes(const Output& trained, const GraphLabelSource& labels) {
    Value classes{.kind = Value::Kind::list, .key = "classes"};
    for (const std::string& name : trained.columns) {
      if (std::ranges::count(labels.ignore, name) == 0) classes.items.push_back(scalar(name));
    }
    return classes;
  }

  void take_classes(const Output& trained) {
    if (!schema_.was_given("data.labels") && config_.data.tu.empty())
      return take_unless_given("data.labels");
    if (reads_same_labels(own_, stored_, "data.labels")) take_unless_given("data.labels.map");
    if (!schema_.was_given("data.labels.classes"))
      assign("data.labels.classes", kept_classes(trained, config_.data.unnamed_output.labels));
  }

  /// Throws InputError if the given loss would give the trained head's columns another meaning.
  void check_loss(const std::string& key, const std::string& given, const Output& trained) const {
    const Loss* loss = find_loss(given);
    if (loss == nullptr || loss->kind == trained.kind()) return;
    refuse(key, trained.kind() == OutputKind::numbers ? "separate targets" : trained.loss->name,
           true);
  }

  /// The targets keep the order of their list, and the head's rows follow their names later.
  Value scaled_targets(const std::string& key, const Value* stored_list, const Value* own_list,
                       const std::vector<Value>& typed) const {
    const std::vector<Value> stored = entries_of(stored_list);
    Value list{Value::Kind::list, "", entries_of(own_list), "targets"};
    for (std::size_t i = 0; i < list.items.size(); ++i) {
      Value& target = list.items[i];
      const auto same = std::ranges::find(stored, source_of(target), source_of);
      if (same == stored.end()) continue;
      take_scaling(key, *same, typed.at(i), target);
      for (const char* part : {"name", "ignore"}) {
        const Value* value = find_setting(*same, {}, part);
        if (value != nullptr && yaml_of(target, part).empty()) target.items.push_back(*value);
      }
    }
    return list;
  }

  void take_targets(const Output& trained) {
    const std::string& given = config_.data.unnamed_output.loss;
    check_loss("train.loss", given, trained);
    if (given.empty() && trained.kind() != OutputKind::numbers)
      assign("train.loss", scalar(trained.loss->name));

    const std::string key = "data.targets";
    if (!schema_.was_given(key)) return take_unless_given(key);
    assign(key, scaled_targets(key, find_setting(stored_, {}, key), find_setting(own_, {}, key),
                               typed_entries(key)));
  }

  /// Each listed output takes what it leaves out from the stored one of its name.
  void take_named_outputs() {
    const std::string key = "data.outputs";
    const std::vector<Value> all_stored = entries_of(find_setting(stored_, {}, key));
    const std::vector<Value> all_typed = typed_entries(key);
    Value list{Value::Kind::list, "", entries_of(find_setting(own_, {}, key))};
    for (std::size_t i = 0; Value & own : list.items) {
      const OutputSource& given = config_.data.named_outputs[i];
      const Value& typed = all_typed.at(i++);
      const auto trained = std::ranges::find(model_.outputs.list, given.name, &Output::name);
      if (trained == model_.outputs.list.end() || trained->has_classes() != given.labels.given())
        refuse(key, model_.outputs.describe(), true);
      check_loss(key, given.loss, *trained);
      const Value& stored = all_stored.at(trained - model_.outputs.list.begin());
      for (Value& part : own.items) {
        const Value* stored_part = find_setting(stored, {}, part.key);
        if (part.key == "targets") {
          part = scaled_targets(key, stored_part, &part,
                                entries_of(find_setting(typed, {}, "targets")));
        } else if (part.key == "labels") {
          const Value* map = find_setting(stored, {}, "labels.map");
          if (map != nullptr && given.labels.map.empty() &&
              reads_same_labels(own, stored, "labels"))
            part.items.push_back(*map);
          if (given.labels.classes.empty())
            part.items.push_back(kept_classes(*trained, given.labels));
        } else if (stored_part != nullptr && find_setting(typed, {}, part.key) == nullptr) {
          part = *stored_part;
        }
      }
    }
    assign(key, std::move(list));
  }

  const Schema& schema_;
  const Settings& given_;
  const NetworkConfig& config_;
  const StoredModel& model_;
  Value own_;  ///< the run's settings, spelt as the model's are
  const Value& stored_;
  std::vector<Value> assignments_;
};

}  // namespace

std::vector<Value> settings_from_first_model(const Schema& schema, const Settings& given,
                                             const NetworkConfig& config, const Value& stored) {
  return Inheritance(schema, given, config, stored).assignments();
}

void check_order_of_columns(const Schema& schema, const Value& stored) {
  const Value own = schema.write();
  for (const char* key : {"data.features", "data.graph_features", "data.targets"}) {
    const std::vector<Value> trained = entries_of(find_setting(stored, {}, key));
    const std::vector<Value> listed = entries_of(find_setting(own, {}, key));
    const std::vector<std::string> sources = sources_of(trained);
    if (moves_a_column(trained, listed) ||
        (sources != sources_of(listed) &&
         std::ranges::is_permutation(sources, sources_of(listed)))) {
      schema.reject(key, fmt::format("has another order than the model's; list them as {}",
                                     fmt::join(sources, ", ")));
    }
  }
}

}  // namespace edgestep
