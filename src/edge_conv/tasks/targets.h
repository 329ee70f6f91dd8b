#pragma once

#include "data/graph_sets/graph_set.h"
#include "edge_conv/tasks/criterion.h"

namespace edgestep {

class Context;
class GraphLabels;
class StoredGraphs;

/// A row of numbers for each of some graphs or, for outputs of nodes, for each of their nodes.
struct PredictionTable {
  View<const Index> graphs;
  Matrix<const float> rows;
  Matrix<const float> node_targets;  ///< for each row, if the nodes have targets
};

/// Calls its argument for each sample of a training set. Those samples have no values yet.
using TrainingSamples = std::function<void(const std::function<void(const Sample&)>&)>;

/// A network's outputs, and what they should be on one set. The graphs' targets are held here, and
/// the nodes' come with their batches. A row has each output's targets in turn, and NaN is unknown.
/// A label is a target of one column: its class, or a negative number if it has none.
struct Targets {
  /// What the set knows of one output.
  struct Truth {
    RowRange columns;                     ///< of a row of targets; none if the set lacks its truth
    const GraphLabels* labels = nullptr;  ///< as text, if the set has any
  };

  const GraphSet* set = nullptr;
  Outputs outputs;
  /// For each graph, the group of which every set and fold gets its share. It is negative for a
  /// graph that is cut or ignored.
  std::vector<int> strata;
  std::vector<float> of_graphs;  ///< a row for each graph, or nothing
  std::vector<float> weights;    ///< by graph, with a mean of 1; empty if all are 1
  std::vector<Truth> truths;     ///< by output

  Level level() const { return outputs.level(); }
  /// The numbers in a row's target; 0 if the set has none.
  Index width() const { return truths.back().columns.first + truths.back().columns.count; }
  float weight(Index graph) const { return weights.empty() ? 1 : weights[graph]; }
  Index rows_of(Index graph) const { return level() == Level::node ? set->nodes(graph) : 1; }
  Index rows_of(View<const Index> graphs) const {
    Index rows = 0;
    for (const Index graph : graphs) rows += rows_of(graph);
    return rows;
  }

  template <class Visit>
  void for_each_sample(const PredictionTable& table, const Visit& visit) const {
    const Index columns = width();
    const bool of_nodes = level() == Level::node;
    for (Index row = 0; const Index graph : table.graphs) {
      const Index nodes = set->nodes(graph);
      for (const Index end = row + (of_nodes ? nodes : 1); row < end; ++row) {
        const float* target =
            of_nodes ? table.node_targets.row(row) : of_graphs.data() + graph * columns;
        visit(Sample{graph,
                     row,
                     {table.rows.row(row), table.rows.columns},
                     {target, columns},
                     weight(graph),
                     of_nodes ? 0 : nodes});
      }
    }
  }
};

/// One output's part of some Targets, which must outlive it.
struct OutputTargets : Targets::Truth {
  OutputTargets(const Targets& targets, Index number)
      : Truth(targets.truths[number]),
        all(targets),
        output(targets.outputs.list[number]),
        prediction_columns(targets.outputs.prediction_columns(number)) {}

  bool is_known() const { return columns.count > 0; }
  /// Its part of a sample whose values are predictions.
  Sample part_of(const Sample& sample) const { return sample.part(prediction_columns, columns); }
  /// Visits its part of each row of a table of predictions.
  template <class Visit>
  void for_each_sample(const PredictionTable& table, const Visit& visit) const {
    all.for_each_sample(table, [&](const Sample& sample) { visit(part_of(sample)); });
  }
  /// Throws InputError if the output is binary, and its part of a sample has a target that is not.
  void require_yes_or_no(const Sample& part) const;

  const Targets& all;
  const Output& output;
  RowRange prediction_columns;
};

/// Finds a new network's outputs in a set that has labels or targets, and that outlives the result.
/// Throws InputError if they do not fit the settings.
Targets targets_for_training(const StoredGraphs& set, const TaskSettings& settings);

/// For a trained network's outputs. The set has the same outputs, but may lack their truth.
Targets targets_for_predicting(const Context& context, const StoredGraphs& set,
                               const Outputs& outputs);

}  // namespace edgestep
