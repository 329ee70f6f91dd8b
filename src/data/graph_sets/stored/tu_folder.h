#pragma once

#include "data/graph_sets/stored/source.h"
#include "formats/arrays/array_source.h"

namespace edgestep {

/// Reads a folder in the TU Dortmund text format into memory, as the arrays that `source` is then
/// changed to name.
std::unique_ptr<ArraySource> read_tu_folder(GraphSetSource& source);

}  // namespace edgestep
