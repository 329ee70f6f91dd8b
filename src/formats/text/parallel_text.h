#pragma once

#include <functional>
#include <string>

#include "base/view.h"
#include "formats/output_file.h"

namespace edgestep {

/// Writes the text of `rows` rows in their order, while all the threads spell the rows that follow.
/// spell(some, text) appends the text of some rows, each of which has about `values` values.
void write_rows(TextWriter& writer, Index rows, Index values,
                const std::function<void(RowRange, std::string&)>& spell);

}  // namespace edgestep
