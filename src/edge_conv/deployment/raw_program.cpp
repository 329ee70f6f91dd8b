#include "edge_conv/deployment/raw_program.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "edge_conv/deployment/trained_model.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

class RawLowering {
 public:
  explicit RawLowering(const TrainedModel& model)
      : model_(model), source_(model.source), datasets_(model.stored_inputs().datasets) {
    for (const StoredInput& dataset : datasets_) {
      if (dataset.table) continue;
      StoredInput& input = program_.inputs.emplace_back(dataset);
      // A value that comes as float32 must be compared as one, or 0.3 would be above 0.3.
      if (!input.format.is_integer() && !model.stored_inputs().need_float64)
        input.format.bytes = std::min<Index>(input.format.bytes, 4);
    }
  }

  RawProgram lower() && {
    const auto of_nodes = std::ranges::find(program_.inputs, Rows::nodes, &StoredInput::rows);
    if (of_nodes == program_.inputs.end()) refuse_damage("the nodes");
    places_ = apply("places", {stored_column(of_nodes->name, 0)});
    program_.fault = number(0);
    cut_nodes();
    for (const auto& [tag, steps] : {std::pair{tag::node_features, &program_.features},
                                     {tag::coordinates, &program_.coordinates},
                                     {tag::graph_features, &program_.graph_features}}) {
      for (const FeatureSource& feature : source_.list(tag)) add_feature(feature, *steps);
    }
    if (std::ssize(program_.features) != model_.architecture.features ||
        std::ssize(program_.graph_features) != model_.architecture.graph_features)
      refuse_damage("the number of features");
    return std::move(program_);
  }

 private:
  using Rows = StoredInput::Rows;

  struct Typed {
    Index step;
    NumberFormat format;
  };

  [[noreturn]] void refuse_damage(std::string_view name) const {
    throw InputError(fmt::format("{} is damaged: its inputs and its settings disagree about {}",
                                 model_.file.string(), name));
  }

  /// Equal steps are made once.
  Index apply(std::string_view operation, std::vector<Index> inputs,
              std::vector<double> numbers = {}) {
    const auto [entry, is_new] = known_.try_emplace(
        {operation, inputs, std::string(bytes_of(view_of(numbers)))}, std::ssize(program_.steps));
    if (is_new) program_.steps.push_back({operation, std::move(inputs), std::move(numbers)});
    return entry->second;
  }
  Index number(double value) { return apply("numbers", {}, {value}); }
  Index spread(Index values) { return apply("spread", {values, places_}); }

  void require(Index holds) {
    const Index faults = apply("sum", {apply("where", {holds, number(0), number(NAN)})});
    program_.fault = apply("+", {program_.fault, faults});
  }

  const StoredInput& dataset(const std::string& name) const {
    const auto found = std::ranges::find(datasets_, name, &StoredInput::name);
    if (found == datasets_.end()) refuse_damage(quote(name));
    return *found;
  }
  Index input_number(const std::string& name) const {
    const auto found = std::ranges::find(program_.inputs, name, &StoredInput::name);
    if (found == program_.inputs.end()) refuse_damage(quote(name));
    return found - program_.inputs.begin();
  }
  std::vector<Index> choose(const std::string& name, const ColumnChoice& choice,
                            Index width) const {
    std::vector<Index> columns = resolve(choice, width);
    if (columns.empty()) refuse_damage(quote(name));
    return columns;
  }

  Index stored_column(const std::string& name, Index column) {
    return apply("column", {},
                 {static_cast<double>(input_number(name)), static_cast<double>(column)});
  }

  /// The chosen columns of a dataset, for the nodes that are left or for the graph.
  std::vector<Index> columns(const ArrayPart& part, Level level) {
    const StoredInput& input = dataset(part.dataset);
    std::vector<Index> steps;
    for (const Index column : choose(input.name, part.columns, input.width())) {
      Index values = stored_column(input.name, column);
      if (input.rows == Rows::nodes && level == Level::graph) {
        values = apply("greatest", {values});  // All the nodes repeat their graph's value.
      } else if (input.rows == Rows::nodes && program_.kept_nodes) {
        values = apply("take", {values, places_});
      }
      steps.push_back(values);
    }
    return steps;
  }

  std::vector<Index> table_columns(const FeatureSource& feature, const ColumnChoice& choice) {
    const std::string& name = feature.values.dataset;
    if (!feature.file.empty() && !feature.table) refuse_damage(quote(name));
    const std::optional<NumberTable> table =
        feature.table ? feature.table->read_all() : dataset(name).table;
    if (!table) return columns({name, choice}, Level::node);
    const Index rows = table->shape.empty() ? 1 : table->shape.front();
    const Index width = std::ssize(table->values) / std::max<Index>(1, rows);
    std::vector<Index> steps;
    for (const Index column : choose(name, choice, width)) {
      std::vector<double> values(rows);
      for (Index row = 0; row < rows; ++row) values[row] = table->values[row * width + column];
      steps.push_back(apply("numbers", {}, std::move(values)));
    }
    return steps;
  }

  std::vector<Index> look_up(const FeatureSource& feature, const ColumnChoice& choice) {
    const Index rows = columns(feature.rows, feature.tag.level).front();
    std::vector<Index> steps = table_columns(feature, choice);
    const Index is_within = apply("&&", {apply(">=", {rows, number(0)}),
                                         apply("<", {rows, apply("count", {steps.front()})})});
    const Index is_row = apply("&&", {is_within, apply("==", {rows, apply("floor", {rows})})});
    require(is_row);
    for (Index& step : steps)
      step = apply("take", {step, apply("where", {is_row, rows, number(0)})});
    return steps;
  }

  Index mean(Index values) {
    return apply("/",
                 {apply("sum", {values}), apply("max", {apply("count", {values}), number(1)})});
  }

  Typed summary(const Formula& whole, const Formula::Operand& operand,
                const FeatureSource& feature) {
    using Summary = Formula::Summary;
    const Summary kind = operand.summary.value();
    if (kind == Summary::count) return {apply("count", {places_}), summary_format(kind, {})};
    const Typed argument = formula(whole.part(operand.argument), Level::node, feature);
    const Index values = spread(argument.step);
    const NumberFormat format = summary_format(kind, argument.format);
    if (kind == Summary::min || kind == Summary::max) {
      // Runtimes differ on whether an extreme passes a NaN on, as a sum does.
      const Index nan_if_any =
          apply("sum", {apply("where", {is_number(values), number(0), values})});
      return {
          apply("+", {apply(kind == Summary::min ? "least" : "greatest", {values}), nan_if_any}),
          format};
    }
    const Index result = kind == Summary::sum ? apply("sum", {values}) : mean(values);
    return {format.fits_float32() ? apply("float32", {result}) : result, format};
  }

  Index is_number(Index values) { return apply("==", {values, values}); }

  Typed operand_of(const Formula& whole, const Formula::Operand& operand, Level level,
                   const FeatureSource& feature) {
    // A file's own node_count is among the datasets.
    if (operand.summary && std::ranges::count(datasets_, operand.dataset, &StoredInput::name) == 0)
      return summary(whole, operand, feature);
    const ColumnChoice column{{operand.column.value_or(0)}};
    if (operand.dataset == feature.table_in_formula())
      return {look_up(feature, column).front(), {.bytes = sizeof(double)}};
    return {columns({operand.dataset, column}, level).front(),
            program_.inputs[input_number(operand.dataset)].format};
  }

  Typed formula(const Formula& given, Level level, const FeatureSource& feature = {}) {
    const Formula typed = source_.formulas_in_float64 ? given.in_float64() : given;
    std::vector<Index> operands;
    std::vector<Formula::Column> formats;
    for (const Formula::Operand& operand : typed.operands()) {
      const Typed values = operand_of(typed, operand, level, feature);
      operands.push_back(values.step);
      formats.push_back({nullptr, values.format});
    }
    std::vector<Index> results;
    for (Formula::Step& step : typed.steps(formats)) {
      for (Index& input : step.inputs) input = results[input];
      results.push_back(step.operand             ? operands[*step.operand]
                        : step.operation.empty() ? number(step.number)
                                                 : apply(step.operation, step.inputs));
    }
    return {results.back(), typed.result_format(formats)};
  }

  /// A cut's value for each node that is left. A NaN is a fault, and counts as 0.
  Index cut_values(const Formula& cut) {
    const Index values = spread(formula(cut, Level::node).step);
    require(is_number(values));
    return apply("where", {is_number(values), values, number(0)});
  }

  void keep(Index chosen) { program_.kept_nodes = places_ = apply("take", {places_, chosen}); }

  void cut_nodes() {
    if (source_.select_nodes) keep(apply("nonzero", {cut_values(*source_.select_nodes)}));
    const NodeLimit& limit = source_.max_nodes;
    if (limit.count == 0) return;
    const Index priorities = limit.by ? cut_values(*limit.by) : apply("random", {places_});
    keep(apply("largest", {priorities}, {static_cast<double>(limit.count)}));
  }

  std::vector<Index> one_hot(Index values, const std::vector<double>& listed) {
    std::vector<Index> steps;
    Index matches = number(0);
    for (const double value : listed) {
      steps.push_back(apply("==", {values, number(value)}));
      matches = apply("+", {matches, steps.back()});
    }
    require(matches);
    return steps;
  }

  /// Does what InputColumn::scaled() does to column i of a feature.
  Index scaled(const FeatureSource& feature, std::size_t i, Index values) {
    const auto own = [&](const std::vector<double>& all) {
      return all[std::min(i, all.size() - 1)];
    };
    if (feature.centre) values = apply("-", {values, mean(values)});
    if (own(feature.scale) != 1) values = apply("*", {values, number(own(feature.scale))});
    if (own(feature.shift) != 0) values = apply("+", {values, number(own(feature.shift))});
    const Index rounded = apply("float32", {values});
    require(apply("isfinite", {feature.clip.empty() ? rounded : values}));
    if (feature.clip.empty()) return rounded;
    return apply("min",
                 {apply("max", {rounded, number(feature.clip[0])}), number(feature.clip[1])});
  }

  void add_feature(const FeatureSource& feature, std::vector<Index>& out) {
    const Level level = feature.tag.level;
    std::vector<Index> steps = feature.formula
                                   ? std::vector{formula(*feature.formula, level, feature).step}
                               : feature.rows.given() ? look_up(feature, feature.values.columns)
                                                      : columns(feature.values, level);
    if (level == Level::node && feature.formula) steps.front() = spread(steps.front());
    if (feature.one_hot) {
      std::ranges::copy(one_hot(steps.front(), *feature.one_hot), std::back_inserter(out));
      return;
    }
    for (std::size_t i = 0; i < steps.size(); ++i) out.push_back(scaled(feature, i, steps[i]));
  }

  const TrainedModel& model_;
  const GraphSetSource& source_;
  const std::vector<StoredInput>& datasets_;
  RawProgram program_;
  Index places_ = 0;  ///< the step that gives the places of the nodes that are left so far
  std::map<std::tuple<std::string_view, std::vector<Index>, std::string>, Index> known_;
};

}  // namespace

RawProgram lower_to_steps(const TrainedModel& model) { return RawLowering(model).lower(); }

}  // namespace edgestep
