// The columns are read as a file of one graph, by the code that read the training set, so that the
// two cannot differ.
#include "edge_conv/deployment/raw_graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/graph_sets/stored/stored_graphs.h"
#include "formats/tables/held_arrays.h"

namespace edgestep {
namespace {

constexpr const char* raw_graph_file = "<memory: graph>";
constexpr const char* raw_layout_dataset = "<layout>";

template <class T>
HeldArray hold_rows(const std::string& name, std::span<const T> values, Index columns = 0) {
  using Kind = NumberFormat::Kind;
  const Index count = std::ssize(values);
  if (columns > 0 && count % columns != 0) {
    throw InputError(fmt::format("{} has {}, which do not fill rows of {}", quote(name),
                                 count_of(count, "number"), columns));
  }
  return {
      name,
      columns > 0 ? std::vector{count / columns, columns} : std::vector{count},
      NumberFormat{std::is_floating_point_v<T> ? Kind::floating : Kind::signed_integer, sizeof(T)},
      {bytes_of(View<const T>{values.data(), count})}};
}

const RawValues& find_raw_column(const TrainedModel& model, const RawColumns& columns,
                                 const std::string& name) {
  if (const auto found = columns.find(name); found != columns.end()) return found->second;
  throw InputError(fmt::format("the column {} is missing; this model takes {}", quote(name),
                               quote_all(raw_input_names(model))));
}

/// Adds the model's datasets to `held`, and returns the number of nodes.
Index hold_datasets(const TrainedModel& model, const RawColumns& columns, HeldArrays& held) {
  const HeldArray* first_of_nodes = nullptr;
  held.arrays.reserve(model.stored_inputs().datasets.size());
  for (const StoredInput& input : model.stored_inputs().datasets) {
    const RawValues values = input.table && !columns.contains(input.name)
                                 ? RawValues(input.table->values)
                                 : find_raw_column(model, columns, input.name);
    const HeldArray& array = held.arrays.emplace_back(
        std::visit([&](auto span) { return hold_rows(input.name, span, input.columns); }, values));
    if (input.rows == StoredInput::Rows::table) continue;
    const bool is_of_nodes = input.rows == StoredInput::Rows::nodes;
    if (is_of_nodes && first_of_nodes == nullptr) first_of_nodes = &array;
    const Index expected = is_of_nodes ? first_of_nodes->shape[0] : 1;
    if (array.shape[0] == expected) continue;
    throw InputError(fmt::format("{} has {}, but {}", quote(input.name),
                                 count_of(array.shape[0], "row"),
                                 is_of_nodes ? fmt::format("{} has {}, and both describe the nodes",
                                                           quote(first_of_nodes->name), expected)
                                             : "it describes the whole graph, and needs one"));
  }
  return first_of_nodes != nullptr ? first_of_nodes->shape[0] : 0;
}

/// The model's features and cuts of nodes, without its truth, its edges and its files' layout.
GraphSetSource source_of_one_graph(const GraphSetSource& trained) {
  GraphSetSource source;
  source.files = {raw_graph_file};
  for (const ColumnTag tag : {tag::node_features, tag::coordinates, tag::graph_features})
    source.set(tag, trained.list(tag));
  source.k = 1;
  source.select_nodes = trained.select_nodes;
  source.max_nodes = trained.max_nodes;
  source.formulas_in_float64 = trained.formulas_in_float64;
  source.row_by_row = source.is_unpadded = true;
  return source;
}

}  // namespace

std::vector<std::string> raw_input_names(const TrainedModel& model) {
  std::vector<std::string> names;
  for (const StoredInput& input : model.stored_inputs().datasets) {
    if (!input.table) names.push_back(input.name);
  }
  if (model.has_own_edges()) names.push_back(model.edges_name());
  return names;
}

RawGraph::RawGraph(const TrainedModel& model, const RawColumns& columns) {
  HeldInputs inputs;
  HeldArrays& held = inputs[raw_graph_file];
  const Index nodes = hold_datasets(model, columns, held);
  GraphSetSource source = source_of_one_graph(model.source);
  // Graph ids let a value of the graph repeat in its nodes' rows, but cannot give an empty graph.
  const std::vector<Index> zeros(std::max<Index>(1, nodes));
  held.arrays.push_back(hold_rows(raw_layout_dataset, std::span(zeros)));
  source.layout = nodes > 0 ? LayoutSource(ByIds{{raw_layout_dataset}})
                            : ByOffsets{{raw_layout_dataset}, false};

  static const Context context;  // Making one reads the system's limits.
  const StoredGraphs set(context.with_inputs(&inputs), source, StoredGraphs::Truth::optional);
  GraphBatch batch;
  set.read(set.selected(), batch);
  const InputMapping& mapping = set.mapping();
  const auto assemble = [&](Index first, Index count, std::vector<float>& out) {
    out.resize(batch.nodes() * count);
    mapping.assembly(batch).fill(0, 0, first, as_matrix(view_of(out), batch.nodes(), count));
  };
  assemble(0, mapping.feature_count, features_);
  if (model.has_own_coordinates())
    assemble(mapping.feature_count, mapping.coordinate_count(), coordinates_);
  graph_features_ = batch.graph_features;
  set.for_each_range(set.selected(), [&](const GraphRange& range) {
    for (Index node = 0; node < range.nodes; ++node) kept_nodes_.push_back(range.cell_of(node));
  });

  if (!model.has_own_edges()) return;
  const auto* ends = std::get_if<std::span<const std::int64_t>>(
      &find_raw_column(model, columns, model.edges_name()));
  if (ends == nullptr)
    throw InputError(fmt::format("{} must be of int64", quote(model.edges_name())));
  edge_index_ = *ends;
}

}  // namespace edgestep
