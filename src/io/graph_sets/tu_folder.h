#pragma once

#include "io/arrays/array_file.h"
#include "io/graph_sets/source.h"

namespace edgestep {

/// Reads a folder in the TU Dortmund text format into memory, as the arrays that `source` is then
/// changed to name.
ArrayFile read_tu_folder(GraphSetSource& source);

}  // namespace edgestep
