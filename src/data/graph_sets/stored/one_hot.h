#pragma once

#include "data/graph_sets/stored/feature.h"
#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// Finds the values of the features whose `one_hot` lists none, in one pass on all the threads.
void find_one_hot_values(const SetFiles& files, View<const Index> graphs,
                         std::vector<Feature>& features);

}  // namespace edgestep
