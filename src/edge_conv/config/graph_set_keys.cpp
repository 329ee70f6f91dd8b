#include "edge_conv/config/graph_set_keys.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.h"
#include "edge_conv/config/feature_keys.h"
#include "edge_conv/config/output_keys.h"
#include "run/config/point_keys.h"

namespace edgestep {
namespace {

using namespace codec;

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

Schema::Key& add_columns(Schema& schema, GraphSetSource& source, const std::string& name,
                         ColumnTag tag, const Codec<Columns>& codec, const std::string& help) {
  return add_indirect(
      schema, name, codec, [&source, tag] { return source.list(tag); },
      [&source, tag](const Columns& columns) { source.set(tag, columns); }, help);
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

void check_cuts(const Schema& schema, const GraphSetSource& source) {
  if (schema.was_given("data.max_nodes.count") != schema.was_given("data.max_nodes.by"))
    schema.reject("data.max_nodes",
                  "needs both keys, as in {count: 128, by: energy} or {count: 128, by: random}");
  for (const char* key : {"data.select_nodes", "data.max_nodes"}) {
    if (schema.was_given(key) && source.k == 0)
      schema.reject(key, "needs graph.k, because stored edges would lead to nodes that are cut");
  }
}

void check_graph_columns(const Schema& schema, const GraphSetSource& source) {
  for (const FeatureSource& column : source.columns) {
    if (column.tag.level == Level::node) continue;
    const char* key = column.tag.role == Role::feature  ? "data.graph_features"
                      : column.tag.role != Role::target ? "data.sample_weights"
                      : source.named_outputs.empty()    ? "data.targets"
                                                        : "data.outputs";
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
  add_outputs(schema, source);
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
  check_outputs(schema, source);
  check_graph_columns(schema, source);
  check_cuts(schema, source);
  check_edges(schema, source);
}

}  // namespace edgestep
