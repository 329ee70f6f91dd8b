#include "edge_conv/files/stored_inputs.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/stored_graphs.h"
#include "formats/hdf5/hdf5_writer.h"
#include "formats/hdf5/own_file.h"

namespace edgestep {

// NOLINTBEGIN(modernize-type-traits,modernize-avoid-c-arrays,readability-identifier-length)
NLOHMANN_JSON_SERIALIZE_ENUM(StoredInput::Rows, {{StoredInput::Rows::nodes, "nodes"},
                                                 {StoredInput::Rows::graph, "graph"},
                                                 {StoredInput::Rows::table, "table"}})
NLOHMANN_JSON_SERIALIZE_ENUM(NumberFormat::Kind, {{NumberFormat::Kind::floating, "float"},
                                                  {NumberFormat::Kind::brain_floating, "bfloat"},
                                                  {NumberFormat::Kind::signed_integer, "int"},
                                                  {NumberFormat::Kind::unsigned_integer, "uint"},
                                                  {NumberFormat::Kind::boolean, "bool"}})
// NOLINTEND(modernize-type-traits,modernize-avoid-c-arrays,readability-identifier-length)

namespace {

/// How far from 0 some columns lie, beside how much they vary.
class Remoteness {
 public:
  explicit Remoteness(Index columns) : sizes_(columns), spreads_(columns) {}

  /// Adds rows whose differences matter, such as the nodes of one graph.
  void add(View<const double> rows) {
    const Index width = std::ssize(sizes_);
    for (Index column = 0; column < width; ++column) {
      double least = INFINITY;
      double most = -INFINITY;
      for (Index i = column; i < rows.size; i += width) {
        if (!std::isfinite(rows[i])) continue;
        least = std::min(least, rows[i]);
        most = std::max(most, rows[i]);
      }
      if (most <= least) continue;
      sizes_[column] += std::max(-least, most);
      spreads_[column] += most - least;
    }
  }

  /// Whether float32 would round a column by over a thousandth of its spread.
  bool exceeds_float32() const {
    return !std::ranges::equal(sizes_, spreads_, [](double size, double spread) {
      return size * 0x1p-24 <= 1e-3 * spread;
    });
  }

 private:
  std::vector<double> sizes_;
  std::vector<double> spreads_;
};

/// Looks at a set's first file, since all have one layout.
class InputFinder {
 public:
  InputFinder(const StoredGraphs& set, View<const Index> graphs)
      : set_(set),
        graphs_(graphs),
        file_(*set.files().all().front().tables),
        layout_(set.files().all().front().layout) {}

  StoredInputs find() && {
    for (const auto& [tag, names] : {std::pair{tag::node_features, &found_.features},
                                     {tag::coordinates, &found_.coordinates},
                                     {tag::graph_features, &found_.graph_features}}) {
      for (const Feature* feature : set_.columns(tag)) {
        add_feature(*feature, tag.level == Level::node ? Rows::nodes : Rows::graph);
        std::ranges::copy(feature->names(), std::back_inserter(*names));
      }
    }
    for (const auto& cut : {set_.resolved().select_nodes, set_.resolved().max_nodes.by}) {
      if (cut) add_formula(*cut, Rows::nodes, "");
    }
    found_.need_float64 = std::ranges::any_of(
        found_.datasets, [&](const StoredInput& input) { return needs_float64(input); });
    return std::move(found_);
  }

 private:
  using Rows = StoredInput::Rows;

  /// A flat table repeats a graph's value in its nodes' rows. If anything reads it there, it stays
  /// a dataset of the nodes.
  StoredInput& add(const std::string& name, Rows rows) {
    std::vector<StoredInput>& all = found_.datasets;
    auto input = std::ranges::find(all, name, &StoredInput::name);
    if (input != all.end() && rows != Rows::nodes) return *input;
    if (input == all.end()) input = all.emplace(all.end());
    const Array& array = file_[name];
    const Index dimensions = rows == Rows::nodes ? layout_.dimensions() : 1;
    const bool has_columns = std::ssize(array.shape()) > dimensions;
    return *input = {name, rows, has_columns ? array.width(dimensions) : 0, array.format()};
  }

  void add_formula(const Formula& formula, Rows rows, const std::string& table) {
    for (const Formula::Operand& operand : formula.operands()) {
      if (FormulaColumn::is_summary(operand, file_)) {
        if (!operand.argument.empty())
          add_formula(formula.part(operand.argument), Rows::nodes, table);
      } else if (operand.dataset != table) {
        const bool is_spread =
            FormulaColumn::is_of_graphs(file_[operand.dataset], operand, layout_);
        add(operand.dataset, is_spread ? Rows::graph : rows);
      }
    }
  }

  void add_feature(const Feature& feature, Rows rows) {
    const FeatureSource& source = feature.source();
    if (source.rows.given()) add(source.rows.dataset, rows);
    if (source.formula) return add_formula(*source.formula, rows, source.table_in_formula());
    if (!source.file.empty()) return;
    StoredInput& input = add(source.values.dataset, feature.has_table() ? Rows::table : rows);
    if (!feature.has_table()) return;

    constexpr Index most_table_values = Index{1} << 20;
    const Array& table = *feature.files().front().table;
    const bool is_shared = feature.holds_tables() && feature.files().back().table_rows.first == 0;
    // Other features may read other columns of the table, in which the files could differ.
    if (!is_shared) varying_tables_.push_back(input.name);
    input.table.reset();
    if (std::ranges::count(varying_tables_, input.name) == 0 &&
        table.rows() * table.width() <= most_table_values)
      input.table = table.read_all();
  }

  bool needs_float64(const StoredInput& input) const {
    if (input.format.is_integer() || input.format.fits_float32() || input.table) return false;
    constexpr Index sampled_graphs = 64;
    const Array& array = file_[input.name];
    Remoteness remoteness(input.width());
    std::vector<double> values;
    if (input.rows != Rows::nodes) {
      array.read(0, std::min(array.rows(), sampled_graphs * sampled_graphs), values);
      remoteness.add(view_of(values));
      return remoteness.exceeds_float32();
    }
    const Index in_file = std::ranges::lower_bound(graphs_, layout_.graphs()) - graphs_.begin();
    const std::vector<Index> columns = resolve({}, input.width());
    const auto add_range = [&](const GraphRange& range) {
      values.resize(range.nodes * input.width());
      range.read(array, view_of(columns), values.data());
      for (Index i = 0; i < range.graphs; ++i) {
        const RowRange nodes = range.nodes_of(i);
        remoteness.add(
            view_of(values).part(nodes.first * input.width(), nodes.count * input.width()));
      }
    };
    set_.for_each_range(graphs_.part(0, std::min(in_file, sampled_graphs)), add_range);
    return remoteness.exceeds_float32();
  }

  const StoredGraphs& set_;
  View<const Index> graphs_;
  ArraySource& file_;
  const Layout& layout_;
  StoredInputs found_;
  std::vector<std::string> varying_tables_;
};

constexpr const char* inputs_dataset = "inputs/description";

std::string input_table_dataset(std::size_t input) {
  return fmt::format("inputs/tables/{}", input);
}

StoredInput parse_stored_input(const nlohmann::json& entry, const Hdf5File& file,
                               std::size_t place) {
  StoredInput input{entry.at("name"),
                    entry.at("rows"),
                    entry.at("columns"),
                    {entry.at("kind"), entry.at("bytes")}};
  if (entry.at("is_kept").get<bool>()) {
    const Hdf5Dataset table(file, input_table_dataset(place));
    input.table = {{table.shape().begin(), table.shape().end()}, table.read<double>(table.whole())};
  }
  return input;
}

}  // namespace

StoredInputs find_stored_inputs(const StoredGraphs& set, View<const Index> graphs) {
  return InputFinder(set, graphs).find();
}

void write_stored_inputs(Hdf5Writer& writer, const StoredInputs& inputs) {
  nlohmann::json datasets = nlohmann::json::array();
  for (const StoredInput& input : inputs.datasets) {
    if (input.table)
      writer.write(input_table_dataset(datasets.size()), input.table->values, input.table->shape);
    datasets.push_back({{"name", input.name},
                        {"rows", input.rows},
                        {"columns", input.columns},
                        {"kind", input.format.kind},
                        {"bytes", input.format.bytes},
                        {"is_kept", input.table.has_value()}});
  }
  const std::string text = nlohmann::json{
      {"datasets", datasets},
      {"need_float64", inputs.need_float64},
      {"features", inputs.features},
      {"coordinates", inputs.coordinates},
      {"graph_features",
       inputs.graph_features}}.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  writer.write(inputs_dataset, std::vector{text.c_str()});
}

std::optional<StoredInputs> read_stored_inputs(const Hdf5File& file) {
  if (file.list("inputs").empty()) return std::nullopt;
  const Hdf5Dataset text(file, inputs_dataset);
  if (text.whole().size() != 1) text.fail("damaged: it must be one text");
  try {
    const nlohmann::json all = nlohmann::json::parse(text.read_text(text.whole()).front());
    StoredInputs inputs{{}, all.at("need_float64")};
    all.at("features").get_to(inputs.features);
    all.at("coordinates").get_to(inputs.coordinates);
    all.at("graph_features").get_to(inputs.graph_features);
    for (const nlohmann::json& entry : all.at("datasets")) {
      const StoredInput& input =
          inputs.datasets.emplace_back(parse_stored_input(entry, file, inputs.datasets.size()));
      if (input.columns < 0 || input.columns > INT32_MAX || input.format.bytes < 1 ||
          input.format.bytes > 16)
        text.fail("damaged: a shape or a type is impossible");
    }
    return inputs;
  } catch (const nlohmann::json::exception& error) {
    text.fail(fmt::format("damaged: {}", error.what()));
  }
}

}  // namespace edgestep
