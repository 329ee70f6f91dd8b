#pragma once

#include "data/graph/node_ids.h"
#include "data/graph_sets/stored/source.h"
#include "runtime/context.h"

namespace edgestep {

enum class Metric { euclidean, cosine };

/// Whether a search for neighbours must find every one of them.
enum class SearchMode { automatic, exact, approximate };

/// A table of vectors, to be joined to their nearest neighbours.
struct PointSource {
  std::filesystem::path file;
  std::string dataset;  ///< if empty, the file's only table
  std::string ids;      ///< a dataset; if empty, a row's id is its number
  ColumnChoice coordinates;
  Index k = 0;
  bool with_self = false;
  Metric metric = Metric::euclidean;
  SearchMode search = SearchMode::automatic;
};

struct Points {
  Index dimensions = 0;
  std::vector<float> coordinates;  ///< [points, dimensions]
  NodeIds ids;
};

/// Reads at least two points, which are finite and have different ids. For the cosine they are
/// scaled to length 1, so that the Euclidean distance ranks them under either metric.
Points read_points(const PointSource& source, const Context& context = Context());

}  // namespace edgestep
