// The one place where the data decides a network's settings.
#pragma once

#include "edge_conv/config/chosen_network.h"

namespace edgestep {

/// All that the settings may depend on. Opening a set gives it, without a pass over the nodes.
struct DataSummary {
  GraphSetSource source;  ///< with its patterns expanded, and its one-hot values found
  Outputs outputs;
  Index features = 0;
  Index graph_features = 0;
  Index coordinates = 0;
  std::vector<Index> coordinate_columns;     ///< the features that are the coordinates, if any are
  Index bytes = 0;                           ///< of the nodes and edges that will be read
  decltype(SplitSource::files) split_files;  ///< data.split's, with their patterns expanded
  SetSize size;
};

/// A configuration in which nothing is left to `auto`, apart from `run`, which the machine settles.
struct NetworkSettings : NetworkConfig {
  Architecture architecture;
  std::vector<Value> choice;  ///< the keys that edgestep has chosen
};

/// Depends on nothing but its arguments. Throws InputError for a key that does not fit the data.
NetworkSettings resolve_settings(const NetworkConfig& asked, const DataSummary& data);

}  // namespace edgestep
