// The group `attributes` of embeddings.h5. docs/reference/outputs.md gives its layout.
#pragma once

#include <memory>

#include "formats/hdf5/hdf5_file.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

struct AttributeMap;

void write_attribute_map(Hdf5Writer& writer, const AttributeMap& map);

bool has_attribute_map(const Hdf5File& file);
/// Returns null if the file has no map, and throws InputError if that is damaged.
std::shared_ptr<AttributeMap> read_attribute_map(const Hdf5File& file, Index dimension, Index rank);

}  // namespace edgestep
