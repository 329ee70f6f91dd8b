#pragma once

#include "data/graph_sets/stored/graph_values.h"
#include "data/graph_sets/stored/labels.h"
#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// All that a set holds in memory about each graph as a whole.
class GraphTables {
 public:
  /// With `allows_unknown`, targets need not be finite.
  GraphTables(const GraphSetSource& source, bool allows_unknown);

  /// An array that has a row for each graph, and so tells their number; null if the file has none.
  static const Array* array_of_graphs(ArraySource& file, const GraphSetSource& source,
                                      bool with_truth);

  /// Adds the last of the files. Formulas that summarise nodes read those through the cache.
  void read(const SetFiles& files, SlabCache& cache);
  /// Forgets the labels and the targets, and reads no more of them.
  void drop_truth();
  /// Call after the last file.
  void finish();

  Index resident_bytes() const;

  std::vector<Index> selected;  ///< the graphs that pass data.select
  std::optional<GraphLabels> labels;
  GraphValues targets;
  GraphValues features;
  GraphValues weights;

 private:
  void select(const SetFiles& files, SlabCache& cache, std::vector<char>& is_selected);

  std::optional<FormulaColumn> select_;
  Index files_ = 0;
  Index graphs_ = 0;
};

}  // namespace edgestep
