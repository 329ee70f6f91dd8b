#pragma once

#include "data/graph_sets/stored/graph_values.h"
#include "data/graph_sets/stored/labels.h"
#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// One output's truth about the graphs. Both parts are empty unless every file has it.
struct OutputTables {
  std::optional<GraphLabels> labels;
  GraphValues targets;
};

/// All that a set holds in memory about each graph as a whole.
class GraphTables {
 public:
  /// With `allows_unknown`, targets need not be finite.
  GraphTables(const GraphSetSource& source, bool allows_unknown);

  /// An array that has a row for each graph, and so tells their number; null if the file has none.
  /// `known_output` is the first output whose truth the file has in datasets.
  static const Array* array_of_graphs(ArraySource& file, const GraphSetSource& source,
                                      std::optional<Index> known_output);

  /// Adds the last of the files. Formulas that summarise nodes read those through the cache.
  void read(const SetFiles& files, SlabCache& cache);
  /// Call after the last file.
  void finish();

  Index resident_bytes() const;

  std::vector<Index> selected;        ///< the graphs that pass data.select
  std::vector<OutputTables> outputs;  ///< an entry that is emptied is read no further
  GraphValues features;
  GraphValues weights;

 private:
  void select(const SetFiles& files, SlabCache& cache, std::vector<char>& is_selected);

  std::optional<FormulaColumn> select_;
  Index files_ = 0;
  Index graphs_ = 0;
};

}  // namespace edgestep
