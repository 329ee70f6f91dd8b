#include "edge_conv/config/graph_set_keys.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/text.h"
#include "edge_conv/config/feature_keys.h"
#include "run/config/point_keys.h"

namespace edgestep {
namespace {

using namespace codec;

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

Codec<std::vector<std::string>> labels() {
  const auto parse = [](const Value& value) {
    return value.kind == Value::Kind::scalar ? std::optional(value.text) : std::nullopt;
  };
  return list_of<std::string>({"", parse, scalar}, "a list of labels");
}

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

/// The first such key that is given chooses the layout, and check_layout() refuses a second kind.
template <class Kind, class Owner, class T>
void add_layout_key(Schema& schema, GraphSetSource& source, const std::string& name,
                    T Owner::*field, const Codec<T>& codec, const std::string& help) {
  const auto set = [&layout = source.layout, field](const T& value) {
    if (value == T()) return;
    if (std::holds_alternative<ByShape>(layout)) layout = Kind();
    if (Kind* chosen = std::get_if<Kind>(&layout)) chosen->*field = value;
  };
  add_indirect(
      schema, name, codec, [&source, field] { return source.layout_as<Kind>().*field; }, set, help);
}

template <class Kind>
void add_layout_column(Schema& schema, GraphSetSource& source, const std::string& name,
                       const std::string& help) {
  add_layout_key<Kind>(schema, source, name + ".dataset", &Kind::dataset, text("a name"), help);
  add_layout_key<Kind>(schema, source, name + ".columns", &Kind::columns, column_choice(),
                       one_column_help);
}

void add_layout(Schema& schema, GraphSetSource& source) {
  add_layout_key<ByOffsets>(schema, source, "data.offsets", &ByOffsets::dataset, text("a name"),
                            "For ragged rows: each graph's first row.");
  add_layout_key<ByOffsets>(
      schema, source, "data.closing_offset", &ByOffsets::is_closed, or_auto(flag()),
      "Whether the offsets end with the number of rows. The number of labels tells.");
  add_layout_column<ByIds>(schema, source, "data.graph_ids", "For ragged rows: each row's graph.");
  schema.add("data.row_by_row", source.row_by_row, flag(),
             "Says that each table without ids is in the graphs' order, where that is in doubt.");
  add_layout_key<ByCounts>(schema, source, "data.counts", &ByCounts::dataset, text("a name"),
                           "For padded arrays: each graph's number of nodes.");
  add_layout_column<ByMask>(schema, source, "data.mask", "For padded arrays: 0 for padding.");
  schema.add("data.unpadded", source.is_unpadded, flag(),
             "Says that rows of zeros at the graphs' ends are nodes, and not padding.");
}

using Columns = std::vector<FeatureSource>;

/// Targets take their level from data.per_node, and not from `tag`.
Schema::Key& add_columns(Schema& schema, GraphSetSource& source, const std::string& name,
                         ColumnTag tag, const Codec<Columns>& codec, const std::string& help) {
  const auto now = [&source, tag] { return tag.role == Role::target ? source.target_tag() : tag; };
  return add_indirect(
      schema, name, codec, [&source, now] { return source.list(now()); },
      [&source, now](const Columns& columns) { source.set(now(), columns); }, help);
}

/// A list that has one entry or none, and is written as that entry.
Codec<Columns> one_feature(const std::string& key) {
  const Codec<FeatureSource> inner = feature_codec(key);
  return {inner.expected, [=](const Value& value) { return Columns{inner.parse(value).value()}; },
          [=](const Columns& list) { return list.empty() ? Value() : inner.format(list.front()); }};
}

void add_coordinates(Schema& schema, GraphSetSource& source) {
  const Codec<Columns> array = one_feature("graph.coordinates");
  using Choice = std::pair<ColumnChoice, Columns>;
  const Codec<Choice> either{"columns of the features, or a dataset with the keys of a feature",
                             [=](const Value& value) -> std::optional<Choice> {
                               if (const auto chosen = column_choice().parse(value))
                                 return Choice{*chosen, {}};
                               if (value.kind == Value::Kind::list) return std::nullopt;
                               return Choice{{}, array.parse(value).value()};
                             },
                             [=](const Choice& own) {
                               return own.second.empty() ? column_choice().format(own.first)
                                                         : array.format(own.second);
                             }};
  const auto set = [&source](const Choice& own) {
    source.coordinates = own.first;
    source.set(tag::coordinates, own.second);
  };
  add_indirect(
      schema, "graph.coordinates", either,
      [&source] {
        return Choice{source.coordinates, source.list(tag::coordinates)};
      },
      set, "What distances are measured in, before standardisation; all the features if left out.");
}

void add_labels(Schema& schema, GraphLabelSource& source) {
  add_part(
      schema, "data.labels", source.values,
      "Each graph's label: a whole number, text, or one-hot columns. A node's is a whole number.",
      "The label's column, or its one-hot columns.");
  add_part(schema, "data.labels.graph_ids", source.graph_ids,
           "The graph of each label or row of targets, if that column is not named like "
           "data.graph_ids. It also sets the graphs' order.");
  schema.add("data.labels.per_file", source.per_file, flag(),
             "Labels each graph with its file's name. If classes lists the names without their "
             "numbers, those are dropped.");
  schema.add("data.labels.map", source.map, label_map(),
             "Renames or merges labels. Others stay as they are.");
  schema.add("data.labels.classes", source.classes, labels(),
             "The outputs' order; the distinct labels, sorted, if left out.");
  schema.add("data.labels.ignore", source.ignore, labels(),
             "Graphs or nodes with these labels, before or after the map, are neither trained nor "
             "tested on.");
}

Codec<Columns> feature_list(const std::string& key) {
  return or_empty(list_of(feature_codec(key + "[]"),
                          "a list of datasets, or of maps of the keys of a feature"));
}

void add_cuts(Schema& schema, GraphSetSource& source) {
  schema.add("data.formulas_in_float64", source.formulas_in_float64, flag(),
             "Computes formulas and cuts in float64, and not in the types that NumPy would use.");
  schema.add("data.select", source.select, formula_codec("data.select"),
             "Uses only the graphs for which this holds.");
  schema.add("data.select_nodes", source.select_nodes, formula_codec("data.select_nodes"),
             "Uses only the nodes for which this holds.");
  schema.add("data.max_nodes.count", source.max_nodes.count, or_unset(integer(1)),
             "Cuts each graph down to this many nodes, in training and in prediction.");
  const auto formula = formula_codec("data.max_nodes.by");
  const Codec<std::optional<Formula>> formula_or_random{
      "a dataset, a formula or random",
      [=](const Value& value) {
        return lower_case(value.text) == "random" ? std::make_optional(std::optional<Formula>())
                                                  : formula.parse(value);
      },
      [=, &limit = source.max_nodes](const std::optional<Formula>& by) {
        return !by && limit.count > 0 ? scalar("random") : formula.format(by);
      }};
  schema.add("data.max_nodes.by", source.max_nodes.by, formula_or_random,
             "Keeps the nodes that have the largest values of this, or random ones.");
}

void add_stored_edges(Schema& schema, StoredEdgeSource& source) {
  using Numbering = StoredEdgeSource::Numbering;
  schema.add(
      "data.edges.dataset", source.dataset, text("a name"),
      "The stored edges, as [2, E] or [E, 2] with the neighbour first; edge_index if left out.");
  schema.add("data.edges.offsets", source.offsets, text("a name"), "Each graph's first edge.");
  schema.add("data.edges.numbering", source.numbering,
             or_auto(choice<Numbering>({{"graph", Numbering::graph}, {"file", Numbering::file}})),
             "Where the nodes' numbers start from 0: in each graph if there are offsets, otherwise "
             "in each file.");
}

void check_layout(const Schema& schema, const GraphSetSource& source) {
  std::string chosen = source.tu.empty() ? "" : "data.tu";
  for (const std::string key : {"data.offsets", "data.graph_ids", "data.counts", "data.mask"}) {
    if (!schema.was_given(key)) continue;
    if (!chosen.empty())
      schema.reject(key, fmt::format("cannot be used with {}; keep one", chosen));
    chosen = key;
  }
  if (std::holds_alternative<ByOffsets>(source.layout) && !schema.was_given("data.offsets"))
    schema.reject("data.closing_offset", "needs data.offsets");
  check_part(schema, "data.graph_ids", source.layout_as<ByIds>());
  check_part(schema, "data.mask", source.layout_as<ByMask>());
}

void check_labels(const Schema& schema, const GraphSetSource& source) {
  const GraphLabelSource& labels = source.labels;
  check_part(schema, "data.labels.graph_ids", labels.graph_ids);
  if (labels.per_file && (labels.values.given() || !source.tu.empty())) {
    schema.reject("data.labels.per_file", "cannot be used with stored labels; keep one");
  }
  if (labels.graph_ids.given() && !source.tu.empty())
    schema.reject("data.labels.graph_ids", "cannot be used with data.tu");
  std::set<std::string_view> seen(labels.ignore.begin(), labels.ignore.end());
  for (const std::string& name : labels.classes) {
    if (seen.insert(name).second) continue;
    schema.reject("data.labels.classes",
                  fmt::format("has {} twice, or ignores it too; list it once", quote(name)));
  }
}

void check_cuts(const Schema& schema, const GraphSetSource& source) {
  if (schema.was_given("data.max_nodes.count") != schema.was_given("data.max_nodes.by"))
    schema.reject("data.max_nodes",
                  "needs both keys, as in {count: 128, by: energy} or {count: 128, by: random}");
  for (const char* key : {"data.select_nodes", "data.max_nodes"}) {
    if (schema.was_given(key) && source.k == 0)
      schema.reject(key, "needs graph.k, because stored edges would lead to nodes that are cut");
  }
}

void check_targets(const Schema& schema, const GraphSetSource& source) {
  const GraphLabelSource& labels = source.labels;
  const bool of_nodes = source.truth_level == Level::node;
  if (source.has_targets() && source.has_labels())
    schema.reject("data.targets", "cannot be used with data.labels; keep one");
  if (source.has_targets() &&
      !(labels.map.empty() && labels.classes.empty() && labels.ignore.empty()))
    schema.reject("data.labels",
                  "has no effect on data.targets; leave graphs out with data.select");
  if (!source.tu.empty() && (of_nodes || source.has_targets()))
    schema.reject("data.tu",
                  "has a label for each graph, so it takes neither data.targets nor data.per_node");
  if (of_nodes && labels.per_file)
    schema.reject("data.labels.per_file", "cannot be used with data.per_node");

  for (const FeatureSource& column : source.columns) {
    if (column.tag.level == Level::node) continue;
    const char* key = column.tag.role == Role::feature  ? "data.graph_features"
                      : column.tag.role == Role::target ? "data.targets"
                                                        : "data.sample_weights";
    if (!column.ignore.empty())
      schema.reject(key, "can ignore only nodes; leave graphs out with data.select");
    if (column.formula && column.rows.given())
      schema.reject(key, "cannot have a formula that reads a look-up; put it in data.features");
    if (column.centre)
      schema.reject(key, "has one row for each graph, so `centre` would leave only zeros");
  }
  for (const std::string& name : source.keep) {
    if (std::ranges::count(source.keep, name) > 1)
      schema.reject("data.keep", fmt::format("has {} twice; list it once", quote(name)));
  }
}

void check_edges(const Schema& schema, const GraphSetSource& source) {
  const StoredEdgeSource& edges = source.edges;
  if (source.k == 0 && schema.was_given("graph.coordinates"))
    schema.reject("graph.coordinates", "needs graph.k");
  schema.needs("graph.self", source.with_self, source.k > 0, "graph.k");
  if (source.k > 0 && (!edges.dataset.empty() || !edges.offsets.empty())) {
    schema.reject("data.edges", "cannot be used with graph.k, which makes its own edges; keep one");
  }
  if (edges.numbering == StoredEdgeSource::Numbering::graph && edges.offsets.empty()) {
    schema.reject("data.edges.numbering", "is graph, which needs data.edges.offsets");
  }
}

}  // namespace

void add_input_mapping(Schema& schema, GraphSetSource& source) {
  add_layout(schema, source);
  const std::string item = "data.features[]";
  add_columns(schema, source, "data.features", tag::node_features,
              list_of(feature_codec(item), "a list of datasets, or of maps of the keys below"),
              "The nodes' features, side by side in this order.")
      .members = feature_keys(item, false);
  add_columns(schema, source, "data.graph_features", tag::graph_features,
              feature_list("data.graph_features"),
              "Features of each whole graph, which join its pooled features.");
  add_labels(schema, source.labels);
  add_columns(schema, source, "data.targets", tag::graph_targets, feature_list("data.targets"),
              "The numbers to predict, in place of labels.")
      .members = feature_keys("data.targets[]", true);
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
  add_cuts(schema, source);
  schema.add("data.keep", source.keep, or_empty(list_of(text(""), "a list of datasets")),
             "Datasets that are copied into the predictions, such as the events' numbers.");
  add_stored_edges(schema, source.edges);
}

void add_wiring(Schema& schema, GraphSetSource& source) {
  add_neighbour_count(schema, source.k, source.with_self);
  add_coordinates(schema, source);
}

void add_sample_weights(Schema& schema, GraphSetSource& source) {
  add_columns(schema, source, "data.sample_weights", tag::sample_weights,
              one_feature("data.sample_weights"), "Each graph's weight in the loss.");
}

void check_input_mapping(const Schema& schema, const GraphSetSource& source) {
  check_layout(schema, source);
  check_labels(schema, source);
  check_targets(schema, source);
  check_cuts(schema, source);
  check_edges(schema, source);
}

}  // namespace edgestep
