#pragma once

#include <string>
#include <vector>

#include "base/types.h"

namespace edgestep {

/// The class of each of some nodes.
struct NodeLabels {
  std::vector<Node> nodes;
  std::vector<int> classes;  ///< from 0
  int class_count = 0;
  std::vector<std::string> class_names;
};

}  // namespace edgestep
