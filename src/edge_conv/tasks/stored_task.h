#pragma once

#include "data/graph_sets/classes.h"
#include "formats/hdf5/hdf5_dataset.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

/// What a model's file keeps of its task.
struct StoredTask {
  Classes classes;

  static StoredTask read(const Hdf5File& file);
  void write(Hdf5Writer& writer) const;
};

}  // namespace edgestep
