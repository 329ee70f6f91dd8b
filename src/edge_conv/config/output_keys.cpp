#include "edge_conv/config/output_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "edge_conv/config/feature_keys.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

using namespace codec;

constexpr const char* output_entry = "data.outputs[]";

Codec<decltype(GraphLabelSource::map)> label_map() {
  using Map = decltype(GraphLabelSource::map);
  return {"a map from stored labels to new ones, each once",
          [](const Value& value) -> std::optional<Map> {
            Map map;
            for (const Value& item : value.items) {
              const auto repeats = [&](const auto& entry) { return entry.first == item.key; };
              if (item.text.empty() || std::any_of(map.begin(), map.end(), repeats))
                return std::nullopt;
              map.emplace_back(item.key, item.text);
            }
            return value.kind == Value::Kind::map ? std::optional(map) : std::nullopt;
          },
          [](const Map& map) {
            Value value{Value::Kind::map};
            for (const auto& [from, to] : map)
              value.items.push_back({Value::Kind::scalar, to, {}, from});
            return value;
          }};
}

Codec<std::vector<std::string>> label_list() {
  const auto parse = [](const Value& value) {
    return value.kind == Value::Kind::scalar ? std::optional(value.text) : std::nullopt;
  };
  return list_of<std::string>({"", parse, scalar}, "a list of labels");
}

void add_labels(Schema& schema, const std::string& key, GraphLabelSource& source) {
  add_part(
      schema, key, source.values,
      "Each graph's label: a whole number, text, or one-hot columns. A node's is a whole number.",
      "The label's column, or its one-hot columns.");
  schema.add(key + ".formula", source.formula, formula_codec(key + ".formula"),
             "Computes the label, in place of dataset. A condition gives 0 and 1.");
  schema.add(key + ".datasets", source.datasets, list_of(text(""), "a list of datasets"),
             "One-hot columns that are datasets of their own. Their names are the labels.");
  schema.add(key + ".per_file", source.per_file, flag(),
             "Labels each graph with its file's name. If classes lists the names without their "
             "numbers, those are dropped.");
  schema.add(key + ".map", source.map, label_map(),
             "Renames or merges labels. Others stay as they are.");
  schema.add(key + ".classes", source.classes, label_list(),
             "The outputs' order; the distinct labels, sorted, if left out.");
  schema.add(key + ".ignore", source.ignore, label_list(),
             "Graphs or nodes with these labels, before or after the map, are neither trained nor "
             "tested on.");
}

bool edits_labels(const GraphLabelSource& labels) {
  return !(labels.map.empty() && labels.classes.empty() && labels.ignore.empty());
}

/// `key` is the section that has the keys `labels` and `targets`.
void check_truth(const Schema& schema, const std::string& key, const GraphLabelSource& labels,
                 bool has_targets) {
  const std::string own = key + ".labels";
  if (labels.formula && (labels.values.given() || !labels.values.columns.is_all()))
    schema.reject(own + ".formula", "cannot be used with dataset or columns; keep one");
  if (!labels.datasets.empty() &&
      (labels.formula || labels.values.given() || !labels.values.columns.is_all()))
    schema.reject(own + ".datasets", "cannot be used with dataset, columns or formula; keep one");
  if (labels.datasets.size() == 1)
    schema.reject(own + ".datasets", "needs a dataset for each class; name one alone in dataset");
  for (std::set<std::string_view> seen; const std::string& name : labels.datasets) {
    if (!seen.insert(name).second)
      schema.reject(own + ".datasets", fmt::format("has {} twice; list it once", quote(name)));
  }
  if (labels.per_file && !labels.columns().empty())
    schema.reject(own + ".per_file", "cannot be used with stored labels; keep one");
  std::set<std::string_view> seen(labels.ignore.begin(), labels.ignore.end());
  for (const std::string& name : labels.classes) {
    if (seen.insert(name).second) continue;
    schema.reject(own + ".classes",
                  fmt::format("has {} twice, or ignores it too; list it once", quote(name)));
  }
  if (has_targets && labels.given()) {
    schema.reject(key + ".targets",
                  fmt::format("cannot be used with {}; keep one, or give each its own entry in "
                              "data.outputs",
                              own));
  }
  if (has_targets && edits_labels(labels)) {
    schema.reject(
        own, fmt::format("has no effect on {}.targets; leave graphs out with data.select", key));
  }
}

/// One entry of data.outputs.
struct OutputEntry {
  OutputSource source;
  std::vector<FeatureSource> targets;
};

/// The name starts the names of columns, datasets and keys.
Codec<std::string> output_name() {
  const auto is_plain = [](char letter) {
    return is_digit(letter) || letter == '_' || letter == '-' || (letter >= 'a' && letter <= 'z');
  };
  return {"a name of letters, digits, _ and -",
          [=](const Value& value) {
            const bool fits =
                !value.text.empty() && std::ranges::all_of(lower_case(value.text), is_plain);
            return fits ? std::optional(value.text) : std::nullopt;
          },
          [](const std::string& name) { return scalar(name); }};
}

Schema entry_schema(const std::string& key, OutputEntry& entry) {
  Schema schema;
  schema.add(key + ".name", entry.source.name, output_name(),
             "What the output is called in the metrics and the predictions.");
  add_labels(schema, key + ".labels", entry.source.labels);
  schema.add(key + ".targets", entry.targets, feature_list(key + ".targets"),
             "Its numbers, as in data.targets.");
  schema.add(key + ".loss", entry.source.loss, loss_choice(), "Its loss, as in train.loss.");
  schema.add(key + ".weight", entry.source.weight, positive(1e6),
             "What its loss is multiplied by, before the outputs' losses are added.");
  return schema;
}

OutputEntry parse_entry(Value value) {
  const std::string origin = value.origin;
  if (find_setting(value, {}, "per_node") != nullptr) {
    throw InputError(fmt::format(
        "{}: one network's outputs are all of graphs or all of nodes; set data.per_node for all of "
        "them, or train two networks",
        origin));
  }
  if (find_setting(value, {}, "labels.graph_ids") != nullptr) {
    throw InputError(fmt::format(
        "{}: all outputs share one column of ids; name it in data.labels.graph_ids", origin));
  }
  OutputEntry entry;
  Schema schema = entry_schema(output_entry, entry);
  value.key = output_entry;
  schema.read({}, {std::move(value)});
  if (entry.source.name.empty() || (entry.targets.empty() && !entry.source.labels.given())) {
    throw InputError(fmt::format(
        "{}: each of data.outputs needs a name, and labels or targets, as in {{name: energy, "
        "targets: [total_energy]}}",
        origin));
  }
  check_truth(schema, output_entry, entry.source.labels, !entry.targets.empty());
  return entry;
}

Value format_entry(OutputEntry entry) {
  Value value = entry_schema("output", entry).write().items.front();
  if (!entry.source.labels.given())
    std::erase_if(value.items, [](const Value& item) { return item.key == "labels"; });
  return value;
}

/// The keys within `labels` are listed once, for data.labels.
std::vector<KeyReference> entry_keys() {
  OutputEntry defaults;
  std::vector<KeyReference> keys = entry_schema(output_entry, defaults).reference();
  const std::string labels = output_entry + std::string(".labels");
  std::erase_if(keys, [&](const KeyReference& key) { return key.name.starts_with(labels); });
  keys.insert(keys.begin() + 1, {labels, "a dataset, or a map of the keys of data.labels", "",
                                 "Its labels, in place of targets."});
  return keys;
}

std::vector<OutputEntry> entries_of(const GraphSetSource& source) {
  std::vector<OutputEntry> entries;
  entries.reserve(source.named_outputs.size());
  for (const OutputSource& output : source.named_outputs)
    entries.push_back({output, source.targets_of(std::ssize(entries))});
  return entries;
}

void set_entries(GraphSetSource& source, const std::vector<OutputEntry>& entries) {
  std::vector<FeatureSource> targets;
  source.named_outputs.clear();
  for (const OutputEntry& entry : entries) {
    for (const FeatureSource& target : entry.targets)
      targets.emplace_back(target).output = std::ssize(source.named_outputs);
    source.named_outputs.push_back(entry.source);
  }
  source.set(source.target_tag(), targets);
}

/// Rejects one of an output's keys, whichever form it was written in.
[[noreturn]] void reject_member(const Schema& schema, const OutputSource& output,
                                const std::string& member, const std::string& cause) {
  if (output.name.empty()) schema.reject(output.key(member), cause);
  schema.reject("data.outputs",
                fmt::format("has {}, whose {} {}", quote(output.name), member, cause));
}

void check_named_outputs(const Schema& schema, const GraphSetSource& source) {
  const OutputSource& unnamed = source.unnamed_output;
  for (const auto& [key, is_set] :
       {std::pair{"data.labels", unnamed.labels.given() || edits_labels(unnamed.labels)},
        {"data.targets", schema.was_given("data.targets")},
        {"train.loss", !unnamed.loss.empty()}}) {
    if (is_set) schema.reject(key, "cannot be used with data.outputs; move it into an output");
  }
  for (std::set<std::string_view> seen; const OutputSource& output : source.named_outputs) {
    if (seen.insert(output.name).second) continue;
    schema.reject("data.outputs",
                  fmt::format("has {} twice; give each its own name", quote(output.name)));
  }
}

/// "mse, huber or direction"
std::string losses_for_targets() {
  std::vector<std::string> names;
  for (const Loss& loss : all_losses()) {
    if (loss.kind != OutputKind::classes) names.push_back(loss.name);
  }
  return list_choices(names);
}

}  // namespace

Codec<std::string> loss_choice() {
  std::vector<std::pair<std::string, std::string>> choices;
  for (const Loss& loss : all_losses()) choices.emplace_back(loss.name, loss.name);
  choices.emplace_back("auto", "");
  return choice(choices);
}

void add_outputs(Schema& schema, GraphSetSource& source) {
  add_labels(schema, "data.labels", source.unnamed_output.labels);
  add_part(schema, "data.labels.graph_ids", source.truth_ids,
           "The graph of each label or row of targets, if that column is not named like "
           "data.graph_ids. It also sets the graphs' order.");
  using Columns = std::vector<FeatureSource>;
  add_indirect(
      schema, "data.targets", feature_list("data.targets"),
      [&source] { return source.named_outputs.empty() ? source.targets_of(0) : Columns(); },
      [&source](const Columns& targets) { source.set(source.target_tag(), targets); },
      "The numbers to predict, in place of labels.")
      .members = feature_keys("data.targets[]", true);
  const Codec<OutputEntry> entry{"", parse_entry, format_entry};
  add_indirect(
      schema, "data.outputs", list_of(entry, "a list of maps of the keys below"),
      [&source] { return entries_of(source); },
      [&source](const std::vector<OutputEntry>& entries) { set_entries(source, entries); },
      "Several things to predict at once, in place of labels or targets.")
      .members = entry_keys();
  const auto set_level = [&source](bool per_node) {
    source.truth_level = per_node ? Level::node : Level::graph;
    for (FeatureSource& column : source.columns) {
      if (column.tag.role == Role::target) column.tag = source.target_tag();
    }
  };
  add_indirect(
      schema, "data.per_node", or_unset(flag()),
      [&source] { return source.truth_level == Level::node; }, set_level,
      "Whether the labels or the targets have a row for each node, and not for each graph.");
}

void check_outputs(const Schema& schema, const GraphSetSource& source) {
  check_part(schema, "data.labels.graph_ids", source.truth_ids);
  if (!source.named_outputs.empty()) check_named_outputs(schema, source);
  check_truth(schema, "data", source.unnamed_output.labels, source.has_targets());

  const bool of_nodes = source.truth_level == Level::node;
  for (const OutputSource& output : source.outputs()) {
    if (output.labels.per_file && !source.tu.empty())
      reject_member(schema, output, "labels.per_file",
                    "cannot be used with stored labels; keep one");
    if (output.labels.per_file && of_nodes)
      reject_member(schema, output, "labels.per_file", "cannot be used with data.per_node");
    if (!output.labels.datasets.empty() && of_nodes) {
      reject_member(schema, output, "labels.datasets",
                    "cannot be used with data.per_node; number the classes with a formula, as in "
                    "'is_b + 2 * is_c'");
    }
  }
  if (source.tu.empty()) return;
  if (source.truth_ids.given())
    schema.reject("data.labels.graph_ids", "cannot be used with data.tu");
  if (of_nodes || source.has_targets())
    schema.reject("data.tu",
                  "has a label for each graph, so it takes neither data.targets nor data.per_node");
}

void settle_losses(const Schema& schema, GraphSetSource& source) {
  for (Index i = 0; OutputSource & output : source.outputs()) {
    const bool has_targets = !source.targets_of(i++).empty();
    if (output.loss.empty())
      output.loss = default_loss(has_targets ? OutputKind::numbers : OutputKind::classes)->name;
    if ((loss_of(output).kind == OutputKind::classes) != has_targets) continue;
    const char* section = output.name.empty() ? "data." : "";
    reject_member(
        schema, output, "loss",
        has_targets
            ? fmt::format("is for classes; for {}targets, take {}", section, losses_for_targets())
            : fmt::format("is for numbers, so it needs {0}targets in place of {0}labels", section));
  }
  for (FeatureSource& column : source.columns) {
    if (column.tag.role != Role::target) continue;
    const OutputSource& output = source.outputs()[column.output];
    if (loss_of(output).kind == OutputKind::binary) {
      if (column.ignore.empty() && !column.centre && !column.one_hot && !column.rows.given())
        column.ignore = {NAN};
    } else if (output.name.empty() && column.tag.level == Level::graph && !column.ignore.empty()) {
      // Such a graph would be of no use, and yet take its place in a set.
      schema.reject("data.targets", "can ignore only nodes; leave graphs out with data.select");
    }
  }
}

void list_classes(GraphSetSource& source, const Outputs& outputs) {
  for (Index i = 0; const Output& output : outputs.list) {
    if (output.has_classes()) source.outputs()[i].labels.classes = output.columns;
    ++i;
  }
}

void check_stored_outputs(const Schema& schema, const GraphSetSource& source,
                          const Outputs& outputs) {
  const char* const cause = "contradicts the model's outputs, so its file is damaged";
  if (source.truth_level != outputs.level()) schema.reject("data.per_node", cause);
  if (!std::ranges::equal(source.outputs(), outputs.list, {}, &OutputSource::name, &Output::name))
    schema.reject("data.outputs", cause);
}

void follow_outputs(GraphSetSource& source, const Outputs& outputs) {
  for (Index i = 0; i < source.output_count(); ++i) {
    const OutputSource& given = source.outputs()[i];
    if (!given.labels.given() && source.targets_of(i).empty()) continue;
    const auto own = std::ranges::find(outputs.list, given.name, &Output::name);
    const std::string key = given.key(given.labels.given() ? "labels" : "targets");
    if (own == outputs.list.end())
      throw InputError(fmt::format("{} has no use, since this model predicts {}; {}", key,
                                   outputs.describe(),
                                   outputs.are_named() ? "take those names in data.outputs"
                                                       : "set data.labels or data.targets"));
    if (own->has_classes() == given.labels.given()) continue;
    throw InputError(fmt::format("{} has no use, since this model predicts {}; set {}", key,
                                 own->has_classes() ? "classes" : "numbers",
                                 given.key(own->has_classes() ? "labels" : "targets")));
  }
  if (outputs.are_named()) {
    const std::vector<OutputEntry> given = entries_of(source);
    std::vector<OutputEntry> entries;
    for (const Output& output : outputs.list) {
      const auto own = std::ranges::find(
          given, output.name, [](const OutputEntry& entry) { return entry.source.name; });
      entries.push_back(own != given.end() ? *own : OutputEntry{{output.name}});
    }
    set_entries(source, entries);
  }
  // The nodes' labels become classes as they are read.
  if (outputs.level() == Level::node) list_classes(source, outputs);
}

}  // namespace edgestep
