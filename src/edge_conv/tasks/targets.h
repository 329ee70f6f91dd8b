#pragma once

#include <vector>

#include "data/graph_sets/graph_set.h"

namespace edgestep {

/// Some numbers for each of some graphs or, in a task of nodes, for each of their nodes.
struct PredictionTable {
  View<const Index> graphs;
  Matrix<const float> rows;
  Matrix<const float> node_targets;  ///< for each row, if the nodes have targets
};

/// One row of such a table.
struct Sample {
  Index graph;
  Index row;
  View<const float> values;
  View<const float> target;  ///< empty if the set has none
  float weight;
};

/// What a set's rows should be. The graphs' targets are held here, and the nodes' come with their
/// batches. A label is a target of one column, and negative if it is to be ignored.
struct Targets {
  const GraphSet* set = nullptr;
  bool per_node = false;
  /// For each graph, the group of which every set and fold gets its share. It is negative for a
  /// graph that is cut or ignored.
  std::vector<int> strata;
  std::vector<float> of_graphs;  ///< a row for each graph, or nothing
  std::vector<float> weights;    ///< by graph, with a mean of 1; empty if all are 1

  /// 0 if the set has no targets.
  Index width() const {
    return per_node ? set->mapping().target_count : std::ssize(of_graphs) / set->size();
  }
  float weight(Index graph) const { return weights.empty() ? 1 : weights[graph]; }
  Index rows_of(Index graph) const { return per_node ? set->nodes(graph) : 1; }
  Index rows_of(View<const Index> graphs) const {
    Index rows = 0;
    for (const Index graph : graphs) rows += rows_of(graph);
    return rows;
  }

  template <class Visit>
  void for_each_sample(const PredictionTable& table, const Visit& visit) const {
    const Index columns = width();
    for (Index row = 0; const Index graph : table.graphs) {
      for (const Index end = row + rows_of(graph); row < end; ++row) {
        const float* target =
            per_node ? table.node_targets.row(row) : of_graphs.data() + graph * columns;
        visit(Sample{graph,
                     row,
                     {table.rows.row(row), table.rows.columns},
                     {target, columns},
                     weight(graph)});
      }
    }
  }
};

}  // namespace edgestep
