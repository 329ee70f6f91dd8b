#include "data/graph_sets/stored/formula_column.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr std::string_view too_large = "a number of 2⁵³ or more, which a formula would round";

/// The place of the first integer that is too large for a double to hold exactly.
std::optional<Index> find_rounded(NumberFormat format, const std::vector<double>& values) {
  if (!format.is_integer() || format.bytes < 8) return std::nullopt;
  const auto large = std::ranges::find_if(values, [](double x) { return std::abs(x) >= 0x1p53; });
  return large != values.end() ? std::optional(large - values.begin()) : std::nullopt;
}

/// Starts the messages of a formula's arithmetic with the file.
template <class Compute>
auto in_file(const std::string& path, const Compute& compute) {
  try {
    return compute();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

const Array& FormulaColumn::find(ArraySource& file, const Formula& formula,
                                 const Formula::Variable& variable) {
  try {
    return file[variable.dataset];
  } catch (const InputError& error) {
    const bool may_be_group = formula.text().find(variable.dataset + '/') != std::string::npos;
    throw InputError(
        fmt::format("the formula {}: {}{}", quote(formula.text()), error.what(),
                    may_be_group ? "; a name with a slash needs backticks around it" : ""));
  }
}

bool FormulaColumn::is_of_graphs(const Array& array, const Formula::Variable& variable,
                                 const Layout& layout) {
  // A table of the graphs may be as wide as the padded arrays are long.
  const bool is_table = layout.padded && variable.column && array.shape().size() == 2;
  return (is_table || !layout.fits(array)) && array.rows() == layout.graphs();
}

bool FormulaColumn::is_summary(const Formula::Operand& operand, const ArraySource& file) {
  return operand.summary &&
         (operand.summary != Formula::Summary::count || !file.has(operand.dataset));
}

FormulaColumn::Input FormulaColumn::add_array(const Array& array, const Formula::Variable& variable,
                                              const Layout& layout) const {
  if (layout.has_row_per_graph && !layout.fits(array)) {
    array.fail(fmt::format(
        "the formula {} needs a row for each of {}, but its shape is {}; graph_sum() and "
        "graph_mean() summarise nodes, data.select_nodes cuts nodes, and data.per_node gives them "
        "targets",
        quote(formula_.text()), count_of(layout.rows, "graph"), array.shape_text()));
  }
  const bool is_spread = is_of_graphs(array, variable, layout);
  if (!is_spread) layout.check(array);
  const Index dimensions = is_spread ? 1 : layout.dimensions();
  if (!variable.column && array.width(dimensions) > 1) {
    array.fail(fmt::format("it has {} columns, so the formula {} must choose one, as in {}[0]",
                           array.width(dimensions), quote(formula_.text()), variable.dataset));
  }
  return {array.format(), &array, choose_column(array, {{variable.column.value_or(0)}}, dimensions),
          is_spread};
}

void FormulaColumn::add_file(ArraySource& file, const Layout& layout, const StandIn& stand_in) {
  const Index number = std::ssize(files_);
  InFile& own = files_.emplace_back(InFile{file.path().string()});
  std::vector<Formula::Column> columns;
  for (const Formula::Operand& operand : formula_.operands()) {
    Input input;
    if (layout.has_row_per_graph || !is_summary(operand, file)) {
      input = add_array(
          operand.dataset == stand_in.name ? *stand_in.array : find(file, formula_, operand),
          operand, layout);
    } else {
      if (!operand.argument.empty()) {
        std::unique_ptr<FormulaColumn>& argument = arguments_[std::ssize(columns)];
        if (!argument) argument = std::make_unique<FormulaColumn>(formula_.part(operand.argument));
        argument->add_file(file, layout, stand_in);
        input.format = argument->format(number);
      }
      input.format = summary_format(operand.summary.value(), input.format);
    }
    own.inputs.push_back(input);
    columns.push_back({nullptr, input.format});
  }
  // Some mistakes show only once the types are known.
  own.format = in_file(own.path, [&] { return formula_.result_format(columns); });
}

std::vector<const Array*> FormulaColumn::arrays(Index file) const {
  std::vector<const Array*> all;
  for (const Input& input : files_[file].inputs) {
    if (input.array != nullptr) all.push_back(input.array);
  }
  for (const auto& [operand, argument] : arguments_)
    std::ranges::copy(argument->arrays(file), std::back_inserter(all));
  return all;
}

const std::vector<double>& FormulaColumn::read(const GraphRange& range, const Input& input) {
  const std::pair key{input.array, input.is_spread ? ~input.column : input.column};
  const auto [entry, is_new] = range.columns_read.try_emplace(key, range.nodes);
  std::vector<double>& values = entry->second;
  if (!is_new) return values;
  if (input.is_spread) {
    std::vector<double> rows;
    input.array->read(range.first_graph, range.graphs, rows);
    for (Index i = 0; i < range.graphs; ++i) {
      const RowRange nodes = range.nodes_of(i);
      std::fill_n(values.data() + nodes.first, nodes.count,
                  rows[i * input.array->width() + input.column]);
    }
  } else {
    range.read(*input.array, {&input.column, 1}, values.data());
  }
  if (const std::optional<Index> large = find_rounded(input.format, values))
    input.array->fail(fmt::format("{}: it holds {}", range.describe(*large), too_large));
  return values;
}

const double* FormulaColumn::values_of(const GraphRange& range, Index operand,
                                       std::vector<double>& room) const {
  const Input& input = files_[range.file].inputs[operand];
  if (input.array != nullptr) return read(range, input).data();

  room.resize(range.nodes);
  NumberFormat format;
  if (const auto found = arguments_.find(operand); found != arguments_.end()) {
    found->second->evaluate(range, room.data());
    format = found->second->format(range.file);
  }
  const Formula::Operand& summary = formula_.operands()[operand];
  for (Index i = 0; i < range.graphs; ++i) {
    const RowRange nodes = range.nodes_of(i);
    double* const own = room.data() + nodes.first;
    std::fill_n(own, nodes.count, summarise(summary.summary.value(), {own, format}, nodes.count));
  }
  if (const std::optional<Index> large = find_rounded(input.format, room)) {
    throw InputError(fmt::format("{}: graph {}: {} is {}; write float64(x) for its argument",
                                 files_[range.file].path, range.place_of(*large).graph,
                                 quote(summary.dataset), too_large));
  }
  return room.data();
}

void FormulaColumn::evaluate(const GraphRange& range, double* out) const {
  const InFile& file = files_[range.file];
  std::vector<std::vector<double>> rooms(file.inputs.size());
  std::vector<Formula::Column> columns(file.inputs.size());
  for (Index i = 0; i < std::ssize(columns); ++i)
    columns[i] = {values_of(range, i, rooms[i]), file.inputs[i].format};
  in_file(file.path, [&] { formula_.evaluate(columns, {out, range.nodes}); });
}

std::vector<double> FormulaColumn::numbers(const GraphRange& range) const {
  std::vector<double> values(range.nodes);
  evaluate(range, values.data());
  for (Index node = 0; node < range.nodes; ++node) {
    if (std::isnan(values[node])) fail(range, node, "it gives nan, where a number is needed");
  }
  return values;
}

void FormulaColumn::fail(const GraphRange& range, Index node, std::string_view cause) const {
  const InFile& file = files_[range.file];
  std::vector<std::string> values;
  std::vector<double> room;
  for (const Formula::Operand& operand : formula_.operands()) {
    values.push_back(fmt::format("{}{} = {}", operand.dataset,
                                 operand.column ? fmt::format("[{}]", *operand.column) : "",
                                 values_of(range, std::ssize(values), room)[node]));
  }
  throw InputError(fmt::format("{}: the formula {}: {}, where {}: {}", file.path,
                               quote(formula_.text()), range.describe(node),
                               fmt::join(values, ", "), cause));
}

}  // namespace edgestep
