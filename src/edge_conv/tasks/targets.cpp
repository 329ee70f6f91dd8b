#include "edge_conv/tasks/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "data/graph_sets/stored/stored_graphs.h"

namespace edgestep {
namespace {

/// The weights' unit does not matter, so they are scaled to where no sum of floats overflows.
std::vector<float> sample_weights(const StoredGraphs& set) {
  const Matrix<const float> stored = set.tables().weights.table();
  if (stored.columns == 0) return {};
  if (stored.columns > 1) {
    throw InputError(fmt::format("data.sample_weights has {} columns; choose one", stored.columns));
  }
  double sum = 0;
  for (const Index graph : set.selected()) {
    sum += stored(graph, 0);
    if (stored(graph, 0) >= 0) continue;
    throw InputError(fmt::format(
        "{} has the sample weight {}, but a weight cannot be negative; cut it with data.select, or "
        "take a formula with abs()",
        set.describe(graph), stored(graph, 0)));
  }
  if (sum == 0) throw InputError("data.sample_weights gives every graph the weight 0");
  std::vector<float> weights(set.size());
  for (const Index graph : set.selected())
    weights[graph] =
        static_cast<float>(stored(graph, 0) * static_cast<double>(set.selected().size) / sum);
  return weights;
}

std::vector<std::string> target_names(const StoredGraphs& set, Index output) {
  std::vector<std::string> names;
  for (const Feature* target : set.targets(output))
    std::ranges::copy(target->names(), std::back_inserter(names));
  return names;
}

std::vector<float> join_graph_targets(const StoredGraphs& set, const Targets& targets) {
  std::vector<float> joined(set.size() * targets.width());
  for (Index i = 0; i < targets.outputs.size(); ++i) {
    const OutputTargets own(targets, i);
    if (!own.is_known()) continue;
    const Matrix<float> rows = as_matrix(view_of(joined), set.size(), targets.width())
                                   .with_columns(own.columns.first, own.columns.count);
    if (own.labels != nullptr) {
      for (Index graph = 0; const int label : own.labels->classify(own.output.classes()))
        rows(graph++, 0) = static_cast<float>(label);
      continue;
    }
    const Matrix<const float> table = set.tables().outputs[i].targets.table();
    for (Index graph = 0; graph < set.size(); ++graph)
      std::copy_n(table.row(graph), table.columns, rows.row(graph));
  }
  return joined;
}

/// The graphs are grouped by the first output of classes or, without one, by the first yes-or-no
/// answer. A graph whose label is ignored is left out, unless another output can learn from it.
std::vector<int> find_strata(const StoredGraphs& set, const Targets& targets) {
  std::vector<int> strata(set.size(), no_class);
  for (const Index graph : set.selected()) strata[graph] = 0;
  const std::vector<Output>& outputs = targets.outputs.list;
  auto first = std::ranges::find(outputs, OutputKind::classes, &Output::kind);
  if (first == outputs.end()) first = std::ranges::find(outputs, OutputKind::binary, &Output::kind);
  if (first == outputs.end() || targets.level() == Level::node) return strata;
  const OutputTargets grouping(targets, first - outputs.begin());
  if (!grouping.is_known()) return strata;

  const bool has_only_classes = std::ranges::all_of(outputs, &Output::has_classes);
  const auto unknown = static_cast<int>(first->has_classes() ? first->width() : 2);
  const auto is_known = [](float target) { return target >= 0; };
  targets.for_each_sample({set.selected()}, [&](const Sample& sample) {
    const float group = sample.target[grouping.columns.first];
    const bool is_used = !has_only_classes || std::ranges::any_of(sample.target, is_known);
    strata[sample.graph] = is_known(group) ? static_cast<int>(group) : is_used ? unknown : no_class;
  });
  return strata;
}

/// `labels` has an entry for each output.
Targets targets_of(const StoredGraphs& set, const Outputs& outputs,
                   const std::vector<const GraphLabels*>& labels) {
  Targets targets{.set = &set, .outputs = outputs, .weights = sample_weights(set)};
  RowRange columns;
  for (Index i = 0; i < outputs.size(); ++i) {
    columns = {columns.first + columns.count,
               labels[i] != nullptr ? 1 : std::ssize(target_names(set, i))};
    targets.truths.push_back({columns, labels[i]});
  }
  if (outputs.level() == Level::graph) targets.of_graphs = join_graph_targets(set, targets);
  for (Index i = 0; i < outputs.size() && outputs.level() == Level::graph; ++i) {
    const OutputTargets own(targets, i);
    own.for_each_sample({set.selected()}, [&](const Sample& part) { own.require_yes_or_no(part); });
  }
  targets.strata = find_strata(set, targets);
  return targets;
}

Classes find_classes(const StoredGraphs& set, Index output, const TaskSettings& settings) {
  if (set.labels(output) == nullptr) throw InputError("the graphs have no nodes, and so no labels");
  const GraphLabels& labels = *set.labels(output);
  labels.check_listed(set.resolved().tu.empty());
  Classes classes = labels.classes();
  if (classes.size() < 2) {
    throw InputError(fmt::format(
        "a classifier needs two classes, but {0} gives {1}; check it, or list all the classes in "
        "{0}.classes",
        labels.key(), classes.names.empty() ? "none" : "only " + quote(classes.names.front())));
  }
  const Index weights = std::ssize(settings.class_weights.given);
  if (weights > 0 && weights != classes.size()) {
    throw InputError(
        fmt::format("train.class_weights has {}, but there are {} classes in {}; give one for each",
                    count_of(weights, "number"), classes.size(), labels.key()));
  }
  return classes;
}

std::vector<std::string> find_target_names(const StoredGraphs& set, Index output) {
  const OutputSource& source = set.resolved().outputs()[output];
  std::vector<std::string> names = target_names(set, output);
  for (std::set<std::string> seen; const std::string& name : names) {
    if (seen.insert(name).second) continue;
    throw InputError(fmt::format("{} has {} twice; give each its own `name`", source.key("targets"),
                                 quote(name)));
  }
  const Loss& loss = loss_of(source);
  if (loss.kind == OutputKind::direction && names.size() < 2) {
    throw InputError(fmt::format("{} is {}, which needs a target for each axis, but there is one",
                                 source.key("loss"), loss.name));
  }
  if (loss.has_kappa && names.size() > 3) {
    throw InputError(fmt::format(
        "{} is {}, which takes 2 or 3 axes, but there are {}: {}; list only the axes, or take the "
        "loss direction",
        source.key("loss"), loss.name, names.size(), quote_all(names)));
  }
  return names;
}

/// Throws InputError unless the set's targets for a trained output are its own, or absent.
void check_targets_fit(const StoredGraphs& set, Index number, const Output& output) {
  const std::vector<std::string> names = target_names(set, number);
  const std::string key = set.resolved().outputs()[number].key("targets");
  if (!names.empty() && std::ssize(names) != output.width()) {
    throw InputError(fmt::format("the model predicts {}, but {} gives {} for this input",
                                 count_of(output.width(), "target"), key, names.size()));
  }
  if (names != output.columns && std::ranges::is_permutation(names, output.columns)) {
    throw InputError(fmt::format("{} has another order than the model's; list them as {}", key,
                                 quote_all(output.columns)));
  }
}

/// Unknown targets are no surprise where the keys allow for them.
void warn_of_unknown_targets(const Context& context, const StoredGraphs& set, Index output) {
  const auto expects_unknown = [](const FeatureSource& target) { return !target.ignore.empty(); };
  if (std::ranges::any_of(set.resolved().targets_of(output), expects_unknown)) return;
  const Matrix<const float> table = set.tables().outputs[output].targets.table();
  const Index unknown = std::ranges::count_if(set.selected(), [&](Index graph) {
    return std::any_of(table.row(graph), table.row(graph + 1),
                       [](float value) { return std::isnan(value); });
  });
  if (unknown == 0) return;
  const std::string& name = set.resolved().outputs()[output].name;
  context.warn("the errors{} leave out {} whose targets are not finite",
               name.empty() ? "" : " of " + name, count_of(unknown, "graph"));
}

}  // namespace

void OutputTargets::require_yes_or_no(const Sample& part) const {
  for (Index i = 0; i < part.target.size && output.kind() == OutputKind::binary; ++i) {
    const float answer = part.target[i];
    if (answer == 0 || answer == 1 || std::isnan(answer)) continue;
    throw InputError(fmt::format(
        "{0} has {1} for the target {2}, but the loss binary takes 1, 0, or NaN for unknown; if "
        "{1} "
        "means unknown, give the target `ignore: [{1}]`, and otherwise a formula that compares it",
        all.set->describe(part.graph), answer, quote(output.columns[i])));
  }
}

Targets targets_for_training(const StoredGraphs& set, const TaskSettings& settings) {
  Outputs outputs;
  std::vector<const GraphLabels*> labels;
  for (Index i = 0; const OutputSource& source : set.resolved().outputs()) {
    const Loss& loss = loss_of(source);
    const auto [columns, are_numbers] = loss.kind == OutputKind::classes
                                            ? find_classes(set, i, settings)
                                            : Classes{find_target_names(set, i)};
    outputs.list.push_back(
        {source.name, set.resolved().truth_level, &loss, columns, are_numbers, source.weight});
    labels.push_back(set.labels(i++));
  }
  return targets_of(set, outputs, labels);
}

Targets targets_for_predicting(const Context& context, const StoredGraphs& set,
                               const Outputs& outputs) {
  std::vector<const GraphLabels*> labels(outputs.size());
  for (Index i = 0; i < outputs.size(); ++i) {
    const Output& output = outputs.list[i];
    check_targets_fit(set, i, output);
    warn_of_unknown_targets(context, set, i);
    if (output.has_classes()) labels[i] = set.labels(i);
    // The new files' names are labels only if one of them is a class.
    if (labels[i] != nullptr && set.resolved().outputs()[i].labels.per_file &&
        std::ranges::count(labels[i]->classify(output.classes()), no_class) == set.size())
      labels[i] = nullptr;
  }
  return targets_of(set, outputs, labels);
}

}  // namespace edgestep
