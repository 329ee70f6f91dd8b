// Where a set of graphs is stored, and how its arrays make nodes, edges and labels. An empty name
// is one that was not given.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data/graph_sets/level.h"
#include "formats/arrays/array.h"
#include "formats/formula.h"

namespace edgestep {

/// Columns as in NumPy: a list, or else a slice. Negative numbers count from the end.
struct ColumnChoice {
  std::vector<Index> listed;
  std::optional<Index> first;
  std::optional<Index> end;

  bool is_all() const { return listed.empty() && !first && !end; }
  bool operator==(const ColumnChoice&) const = default;
};

struct ArrayPart {
  std::string dataset;
  ColumnChoice columns;

  bool given() const { return !dataset.empty(); }
};

// The layouts: how a file's arrays say which rows are the nodes of each graph.

/// Each graph is a piece or a list of its own, or else a whole row of [graphs, nodes, ...].
struct ByShape {};
/// The arrays are ragged, and this one has each graph's first row.
struct ByOffsets : ArrayPart {
  std::optional<bool> is_closed;  ///< whether the number of rows follows; empty if the data tells
};
/// The arrays are ragged, and this column has the id of each row's graph.
struct ByIds : ArrayPart {};
/// The arrays are padded, and this one has each graph's number of nodes.
struct ByCounts : ArrayPart {};
/// The arrays are padded, and this column is 0 for padding.
struct ByMask : ArrayPart {};

using LayoutSource = std::variant<ByShape, ByOffsets, ByIds, ByCounts, ByMask>;

/// What a network does with a column. The role `coordinate` is for those that are not features too.
enum class Role { feature, coordinate, label, target, weight };

struct ColumnTag {
  Level level;
  Role role;

  bool operator==(const ColumnTag&) const = default;
};

namespace tag {
inline constexpr ColumnTag node_features{Level::node, Role::feature};
inline constexpr ColumnTag coordinates{Level::node, Role::coordinate};
inline constexpr ColumnTag node_targets{Level::node, Role::target};
inline constexpr ColumnTag graph_features{Level::graph, Role::feature};
inline constexpr ColumnTag graph_targets{Level::graph, Role::target};
inline constexpr ColumnTag sample_weights{Level::graph, Role::weight};
}  // namespace tag

/// Some columns of the nodes or of the graphs: (value − the graph's mean, if centred) × scale +
/// shift, clipped.
struct FeatureSource {
  ArrayPart values;
  ArrayPart rows;              ///< if given, `values` is a table, and this is each node's row of it
  std::filesystem::path file;  ///< of the table, unless that is beside the nodes
  std::vector<double> scale{1};
  std::vector<double> shift{0};
  bool centre = false;
  /// The values that each get a column, in place of the value itself; empty until they are found.
  std::optional<std::vector<double>> one_hot;
  std::optional<Formula> formula;      ///< in place of `values`
  std::vector<double> clip;            ///< the least value and the greatest, or nothing
  std::string name;                    ///< of a target, in the predictions
  std::vector<double> ignore;          ///< the values that mean that a target is unknown
  std::shared_ptr<const Array> table;  ///< the look-up table of `file`, if it is in memory
  ColumnTag tag = tag::node_features;
  Index output = 0;  ///< a target's place among GraphSetSource::outputs()

  /// The datasets that it reads in the set's own files, apart from a look-up table.
  std::vector<std::string> datasets() const {
    if (!formula) return {(rows.given() ? rows : values).dataset};
    std::vector<std::string> names;
    for (const Formula::Variable& variable : formula->variables())
      names.push_back(variable.dataset == table_in_formula() ? rows.dataset : variable.dataset);
    return names;
  }
  /// What the formula calls its look-up table, or "". A model keeps the table in another group, so
  /// this is the last part of its name.
  std::string table_in_formula() const {
    return values.dataset.substr(values.dataset.rfind('/') + 1);
  }
};

struct NodeLimit {
  Index count = 0;            ///< 0 for no limit
  std::optional<Formula> by;  ///< the nodes with its largest values stay; without it, random ones
};

/// The labels come from one of `values`, `formula`, `datasets` and `per_file`.
struct GraphLabelSource {
  ArrayPart values;
  std::optional<Formula> formula;
  std::vector<std::string> datasets;  ///< one-hot columns, whose names are the labels
  bool per_file = false;
  std::vector<std::pair<std::string, std::string>> map;
  std::vector<std::string> classes;
  std::vector<std::string> ignore;

  /// What the labels are read from, unless that is the files' names.
  std::vector<FeatureSource> columns() const {
    std::vector<FeatureSource> all;
    if (values.given() || formula) all.push_back({.values = values, .formula = formula});
    for (const std::string& dataset : datasets) all.push_back({{dataset}});
    return all;
  }
  bool given() const { return per_file || !columns().empty(); }
};

/// One thing that a network learns to say. Its truth is either its labels, or the targets among the
/// set's columns that have its number.
struct OutputSource {
  std::string name;
  GraphLabelSource labels;
  std::string loss;  ///< its name; empty until the default is chosen
  double weight = 1;

  /// Its key for messages, such as "data.labels" or "data.outputs[kind].labels".
  std::string key(const std::string& member) const {
    if (!name.empty()) return "data.outputs[" + name + "]." + member;
    return (member == "loss" ? "train." : "data.") + member;
  }
};

struct StoredEdgeSource {
  enum class Numbering { graph, file };

  std::string dataset;
  std::string offsets;
  std::optional<Numbering> numbering;
};

struct GraphSetSource {
  std::vector<std::filesystem::path> files;  ///< or patterns
  std::filesystem::path tu;
  LayoutSource layout;
  /// Columns of one tag lie side by side, in the order that they have here.
  std::vector<FeatureSource> columns;
  OutputSource unnamed_output;              ///< what data.labels or data.targets describes
  std::vector<OutputSource> named_outputs;  ///< data.outputs, which takes its place
  Level truth_level = Level::graph;         ///< whose all the labels and the targets are
  ArrayPart truth_ids;  ///< the graph of each label or row of targets, among the nodes' graph ids
  std::vector<std::string> keep;

  StoredEdgeSource edges;
  Index k = 0;  ///< 0 for the stored edges
  bool with_self = false;
  ColumnChoice coordinates;  ///< among the nodes' features, unless a column has that role

  std::optional<Formula> select;
  std::optional<Formula> select_nodes;
  NodeLimit max_nodes;

  bool row_by_row = false;   ///< whether each table without ids is known to be in the graphs' order
  bool is_unpadded = false;  ///< whether rows that look like padding are nodes
  bool formulas_in_float64 = false;  ///< whatever types their datasets are stored in

  /// The layout if it is of this kind, and otherwise one that names no dataset.
  template <class Kind>
  Kind layout_as() const {
    return std::holds_alternative<Kind>(layout) ? std::get<Kind>(layout) : Kind();
  }
  bool cuts_nodes() const { return select_nodes || max_nodes.count > 0; }

  std::vector<FeatureSource> list(ColumnTag tag) const {
    std::vector<FeatureSource> chosen = columns;
    std::erase_if(chosen, [&](const FeatureSource& column) { return column.tag != tag; });
    return chosen;
  }
  bool has(ColumnTag tag) const {
    return std::ranges::count(columns, tag, &FeatureSource::tag) > 0;
  }
  /// Replaces the columns of this tag.
  void set(ColumnTag tag, const std::vector<FeatureSource>& replacements) {
    std::erase_if(columns, [&](const FeatureSource& column) { return column.tag == tag; });
    for (const FeatureSource& column : replacements) columns.emplace_back(column).tag = tag;
  }

  // An output's truth is its labels or its targets.

  std::span<OutputSource> outputs() {
    return named_outputs.empty() ? std::span(&unnamed_output, 1) : std::span(named_outputs);
  }
  std::span<const OutputSource> outputs() const {
    return named_outputs.empty() ? std::span(&unnamed_output, 1) : std::span(named_outputs);
  }
  Index output_count() const { return std::ssize(outputs()); }

  ColumnTag target_tag() const { return {truth_level, Role::target}; }
  std::vector<FeatureSource> targets_of(Index output) const {
    std::vector<FeatureSource> chosen = list(target_tag());
    std::erase_if(chosen, [&](const FeatureSource& column) { return column.output != output; });
    return chosen;
  }
  /// The columns that an output's truth is read from.
  std::vector<FeatureSource> truth_of(Index output) const {
    const GraphLabelSource& labels = outputs()[output].labels;
    return labels.given() ? labels.columns() : targets_of(output);
  }
  std::vector<std::string> truth_datasets(Index output) const {
    std::vector<std::string> names;
    for (const FeatureSource& column : truth_of(output))
      std::ranges::copy(column.datasets(), std::back_inserter(names));
    return names;
  }
  /// Whether any output has targets.
  bool has_targets() const { return has(target_tag()); }
  /// Whether any output has labels.
  bool has_labels() const {
    return std::ranges::any_of(outputs(), &GraphLabelSource::given, &OutputSource::labels);
  }
};

}  // namespace edgestep
