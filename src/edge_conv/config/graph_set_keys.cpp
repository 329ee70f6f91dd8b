#include "edge_conv/config/graph_set_keys.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.h"
#include "edgestep/error.h"
#include "run/config/point_keys.h"

namespace edgestep {
namespace {

using namespace codec;

Codec<std::vector<double>> per_column() {
  Codec<std::vector<double>> codec = list_of(finite(), "a number, or one for each column");
  codec.format = [format = codec.format](const std::vector<double>& numbers) {
    return numbers.size() == 1 ? format(numbers).items.front() : format(numbers);
  };
  return codec;
}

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

void add_part(Schema& schema, const std::string& key, ArrayPart& part, std::string help,
              std::string columns_help = "That dataset's column, if it has several.") {
  schema.add(key + ".dataset", part.dataset, text("a name"), std::move(help));
  schema.add(key + ".columns", part.columns, column_choice(), std::move(columns_help));
}

void check_part(const Schema& schema, const std::string& key, const ArrayPart& part) {
  if (!part.given() && !part.columns.is_all()) schema.reject(key, "needs a dataset");
}

Schema feature_schema(const std::string& key, FeatureSource& feature) {
  Schema schema;
  add_part(schema, key, feature.values, "The nodes' values or, with rows, a table of values.",
           "The columns to take, or all if left out. Negative numbers count from the end.");
  add_part(schema, key + ".rows", feature.rows, "Each node's row of the table, from 0.");
  schema.add(key + ".file", feature.file, path(),
             "The table's npz or HDF5 file, if it is not beside the nodes.");
  schema.add(key + ".centre", feature.centre, flag(),
             "Subtracts each graph's mean from the values, before they are scaled.");
  schema.add(key + ".scale", feature.scale, per_column(), "Multiplies the values by this.");
  schema.add(key + ".shift", feature.shift, per_column(),
             "Adds this to the values, after they are scaled.");
  schema.add(key + ".one_hot", feature.one_hot,
             flag_or_list(finite(), "true, false or a list of values"),
             "Gives each value a column; true finds the values in the data.");
  return schema;
}

FeatureSource parse_feature(const std::string& key, Value value) {
  FeatureSource feature;
  Schema schema = feature_schema(key, feature);
  const std::string origin = value.origin;
  value.key = key;
  schema.read({}, {std::move(value)});
  if (!feature.values.given()) throw InputError(fmt::format("{}: {} needs a dataset", origin, key));
  check_part(schema, key + ".rows", feature.rows);
  if (!feature.file.empty() && !feature.rows.given()) {
    schema.reject(key + ".file",
                  "holds a table, so `rows` must name the dataset of each node's row");
  }
  if (feature.one_hot &&
      (feature.centre || feature.scale != std::vector{1.0} || feature.shift != std::vector{0.0})) {
    schema.reject(key + ".one_hot", "cannot be used with centre, scale or shift");
  }
  return feature;
}

Codec<FeatureSource> feature(const std::string& key) {
  return {
      "", [key](const Value& value) { return parse_feature(key, value); },
      [](FeatureSource source) { return feature_schema("feature", source).write().items.front(); }};
}

Codec<CoordinateSource> coordinates() {
  const Codec<FeatureSource> array = feature("graph.coordinates");
  return {"columns of the features, or a dataset with the keys of a feature",
          [=](const Value& value) -> std::optional<CoordinateSource> {
            if (const auto chosen = column_choice().parse(value)) return CoordinateSource{*chosen};
            if (value.kind == Value::Kind::list) return std::nullopt;
            return CoordinateSource{{}, array.parse(value)};
          },
          [=](const CoordinateSource& source) {
            return source.array ? array.format(*source.array)
                                : column_choice().format(source.columns);
          }};
}

void add_layout(Schema& schema, GraphSetSource& source) {
  schema.add("data.offsets", source.offsets, text("a name"),
             "For ragged rows: each graph's first row.");
  schema.add("data.closing_offset", source.closing_offset, or_auto(flag()),
             "Whether the offsets end with the number of rows. The number of labels tells.");
  add_part(schema, "data.graph_ids", source.graph_ids, "For ragged rows: each row's graph.");
  schema.add("data.counts", source.counts, text("a name"),
             "For padded arrays: each graph's number of nodes.");
  add_part(schema, "data.mask", source.mask, "For padded arrays: 0 for padding.");
}

void add_labels(Schema& schema, GraphLabelSource& source) {
  add_part(schema, "data.labels", source.values,
           "Each graph's label: a whole number, text, or one-hot columns.",
           "The label's column, or its one-hot columns.");
  add_part(schema, "data.labels.graph_ids", source.graph_ids,
           "Each label's graph, to match with data.graph_ids.");
  schema.add("data.labels.per_file", source.per_file, flag(),
             "Labels graphs with their file's name, without its extension.");
  schema.add("data.labels.map", source.map, label_map(),
             "Renames or merges labels. Others stay as they are.");
  schema.add("data.labels.classes", source.classes, labels(),
             "The outputs' order; the distinct labels, sorted, if left out.");
  schema.add(
      "data.labels.ignore", source.ignore, labels(),
      "Graphs with these labels, before or after the map, are neither trained nor tested on.");
}

void add_stored_edges(Schema& schema, StoredEdgeSource& source) {
  using Numbering = StoredEdgeSource::Numbering;
  schema.add("data.edges.dataset", source.dataset, text("a name"),
             "Without graph.k: [2, E] or [E, 2], neighbour then centre; edge_index if left out.");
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
  check_part(schema, "data.graph_ids", source.graph_ids);
  check_part(schema, "data.mask", source.mask);
  if (source.closing_offset && source.offsets.empty())
    schema.reject("data.closing_offset", "needs data.offsets");
}

void check_labels(const Schema& schema, const GraphSetSource& source) {
  const GraphLabelSource& labels = source.labels;
  check_part(schema, "data.labels.graph_ids", labels.graph_ids);
  if (labels.per_file && (labels.values.given() || !source.tu.empty())) {
    schema.reject("data.labels.per_file", "cannot be used with stored labels; keep one");
  }
  if (labels.graph_ids.given() && !source.graph_ids.given())
    schema.reject("data.labels.graph_ids", "needs data.graph_ids");
  for (const std::string& name : labels.classes) {
    const auto among = [&](const auto& list) { return std::count(list.begin(), list.end(), name); };
    if (among(labels.classes) + among(labels.ignore) == 1) continue;
    schema.reject("data.labels.classes",
                  fmt::format("has {} twice, or ignores it too; list it once", quote(name)));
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
  FeatureSource defaults;
  schema
      .add("data.features", source.features,
           list_of(feature(item), "a list of datasets, or of maps of the keys below"),
           "The nodes' features, side by side in this order.")
      .members = feature_schema(item, defaults).reference();
  add_labels(schema, source.labels);
  add_stored_edges(schema, source.edges);
}

void add_wiring(Schema& schema, GraphSetSource& source) {
  add_neighbour_count(schema, source.k, source.with_self);
  schema.add(
      "graph.coordinates", source.coordinates, coordinates(),
      "What distances are measured in, before standardisation; all the features if left out.");
}

void check_input_mapping(const Schema& schema, const GraphSetSource& source) {
  check_layout(schema, source);
  check_labels(schema, source);
  check_edges(schema, source);
}

}  // namespace edgestep
