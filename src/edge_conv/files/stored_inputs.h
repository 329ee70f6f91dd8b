// What a model's settings do not say about the datasets that it reads: their shapes and types. With
// these, a graph can be given as named columns where there is no file to look at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/array.h"

namespace edgestep {

class Hdf5File;
class Hdf5Writer;
class StoredGraphs;

struct StoredInput {
  /// What the dataset has a row for.
  enum class Rows { nodes, graph, table };

  std::string name;
  Rows rows = Rows::nodes;
  Index columns = 0;  ///< 0 if the dataset has no dimension of columns
  NumberFormat format;
  /// The values of a look-up table that lies beside the nodes, if all the files had the same one.
  std::optional<NumberTable> table;

  Index width() const { return columns > 0 ? columns : 1; }
};

struct StoredInputs {
  /// What the features and the cuts of nodes read. The edges are not among these.
  std::vector<StoredInput> datasets;
  /// Whether some values lie so far from 0, beside their spread, that float32 would spoil them.
  bool need_float64 = false;
  // The names of the columns that the datasets become.
  std::vector<std::string> features;
  std::vector<std::string> coordinates;
  std::vector<std::string> graph_features;
};

/// It reads a few of `graphs`, and no others.
StoredInputs find_stored_inputs(const StoredGraphs& set, View<const Index> graphs);

void write_stored_inputs(Hdf5Writer& writer, const StoredInputs& inputs);
/// Empty for a model that was written without them.
std::optional<StoredInputs> read_stored_inputs(const Hdf5File& file);

}  // namespace edgestep
