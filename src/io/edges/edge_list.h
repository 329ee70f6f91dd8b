#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/table_source.h"

namespace edgestep {

/// A list of pairs: a text table, or an HDF5 dataset of shape [2, E] or [E, 2].
struct EdgeSource {
  TableSource table;
  std::string source;   ///< a text table's column
  std::string target;   ///< a text table's column
  std::string weight;   ///< a text table's column, or an HDF5 dataset
  std::string dataset;  ///< empty for edge_index
};

using EdgeVisitor =
    std::function<void(std::string_view source, std::string_view target, float weight)>;

struct EdgeListFormat {
  std::string description;
  bool header_in_doubt = false;
};

/// Visits the pairs in order. Weights are 1 unless `weighted`, and never negative or infinite.
/// `key` is the source's place in the configuration.
EdgeListFormat read_edge_list(const EdgeSource& source, const std::string& key, bool weighted,
                              const EdgeVisitor& visit);

}  // namespace edgestep
