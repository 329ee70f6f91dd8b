// Labels are written as they came: as integers, or as text.
#pragma once

#include <functional>

#include "data/graph_sets/classes.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

/// `text(row)` gives a C string that lasts for the call.
void write_label_column(Hdf5Writer& writer, const std::string& name, Index rows, bool as_numbers,
                        const std::function<const char*(Index)>& text);

void write_classes(Hdf5Writer& writer, const Classes& classes);

}  // namespace edgestep
