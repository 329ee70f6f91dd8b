// Where a set of graphs is stored, and how its arrays make nodes, edges and labels. An empty name
// is one that was not given.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace edgestep {

/// Columns as in NumPy: a list, or else a slice. Negative numbers count from the end.
struct ColumnChoice {
  std::vector<Index> listed;
  std::optional<Index> first;
  std::optional<Index> end;

  bool is_all() const { return listed.empty() && !first && !end; }
};

struct ArrayPart {
  std::string dataset;
  ColumnChoice columns;

  bool given() const { return !dataset.empty(); }
};

/// Some columns of the nodes: (value − the graph's mean, if centred) × scale + shift.
struct FeatureSource {
  ArrayPart values;
  ArrayPart rows;              ///< if given, `values` is a table, and this is each node's row of it
  std::filesystem::path file;  ///< of the table, unless that is beside the nodes
  std::vector<double> scale{1};
  std::vector<double> shift{0};
  bool centre = false;
  /// The values that each get a column, in place of the value itself; empty until they are found.
  std::optional<std::vector<double>> one_hot;
};

struct GraphLabelSource {
  ArrayPart values;
  ArrayPart graph_ids;  ///< each label's graph, among the nodes' graph ids
  bool per_file = false;
  std::vector<std::pair<std::string, std::string>> map;
  std::vector<std::string> classes;
  std::vector<std::string> ignore;
};

struct StoredEdgeSource {
  enum class Numbering { graph, file };

  std::string dataset;
  std::string offsets;
  std::optional<Numbering> numbering;
};

/// Some columns of the features, or all of them, or else an array that is not a feature.
struct CoordinateSource {
  ColumnChoice columns;
  std::optional<FeatureSource> array;
};

struct GraphSetSource {
  std::vector<std::filesystem::path> files;  ///< or patterns
  std::filesystem::path tu;

  std::string offsets;
  std::optional<bool> closing_offset;
  ArrayPart graph_ids;
  std::string counts;
  ArrayPart mask;

  std::vector<FeatureSource> features;
  GraphLabelSource labels;
  StoredEdgeSource edges;
  Index k = 0;  ///< 0 for the stored edges
  CoordinateSource coordinates;
  bool with_self = false;

  bool is_padded() const { return offsets.empty() && !graph_ids.given(); }
};

}  // namespace edgestep
