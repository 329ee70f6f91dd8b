// Arrays that a job's caller holds in memory, such as Python's. The job reads them where they are.
#pragma once

#include <map>
#include <optional>

#include "formats/arrays/array_source.h"

namespace edgestep {

struct HeldArray {
  std::string name;
  std::vector<Index> shape;
  std::optional<NumberFormat> format;  ///< empty if there are only texts
  /// The caller's numbers in row-major order, each part with whole rows.
  std::vector<std::string_view> parts;
  /// A text for each row or, if there are numbers too, the texts that those index.
  std::vector<std::string> texts;
  /// Each graph's first row, and a closing entry, if the array is ragged.
  std::vector<Index> pieces;
  std::string fault;         ///< why the array cannot be read, if it cannot
  std::vector<Index> nulls;  ///< the rows whose values are missing, in rising order
  bool holds_times = false;
};

struct HeldArrays {
  std::vector<HeldArray> arrays;
  bool is_table = false;  ///< whether the arrays' order counts, as that of a file's columns does
};

/// A job's held arrays, by the names that stand in place of files, for which is_in_memory() holds.
struct HeldInputs : std::map<std::filesystem::path, HeldArrays> {};

/// Opens the arrays that the context holds under this name.
std::unique_ptr<ArraySource> open_held(const Context& context, const std::filesystem::path& name);

}  // namespace edgestep
