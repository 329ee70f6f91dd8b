#pragma once

#include "data/edges/edge_list.h"

namespace edgestep {

/// From HDF5, npz or npy: one array of pairs, an array or field for each end, or a sparse matrix.
EdgeListFormat read_edge_arrays(const Context& context, const EdgeSource& source,
                                const EdgeSink& sink);

}  // namespace edgestep
