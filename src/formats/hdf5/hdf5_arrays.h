// A dataset as an Array. The library serves one thread at a time, so it is asked for as little as
// the dataset's storage allows.
#pragma once

#include <memory>

#include "formats/arrays/array.h"
#include "formats/arrays/slab_cache.h"
#include "formats/arrays/watched_file.h"
#include "formats/hdf5/hdf5_dataset.h"

namespace edgestep {

struct NamedDataset {
  std::filesystem::path file;
  std::string name;
  Hdf5Dataset dataset;
};

/// Contiguous values are read from `holder` by their address, and compressed ones through `cache`.
/// Both must outlast the array.
std::unique_ptr<Array> make_hdf5_array(NamedDataset named, const WatchedFile& holder,
                                       SlabCache& cache);

}  // namespace edgestep
