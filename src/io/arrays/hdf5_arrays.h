// An HDF5 file's values as Arrays. Where a file has a piece for each graph, the pieces are joined.
#pragma once

#include <memory>

#include "io/arrays/array.h"
#include "io/arrays/hdf5_dataset.h"

namespace edgestep {

/// "events/*/hits" joins a piece from each match, in the order of the numbers in their names. A
/// dataset's rows of variable length are pieces too. An ending ":3" cuts pieces into rows of 3.
/// With `as_pairs`, pieces of the shape [2, n] become [n, 2].
std::unique_ptr<Array> open_hdf5_array(const Hdf5File& file, const std::string& name,
                                       bool as_pairs);
bool has_hdf5_array(const Hdf5File& file, const std::string& name);

/// Reads it whole.
std::unique_ptr<Array> load_array(const Hdf5Dataset& dataset);

}  // namespace edgestep
