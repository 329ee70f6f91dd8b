// NumPy's format for one array.
#pragma once

#include "io/array.h"

namespace edgestep {

/// Throws InputError, starting with `place`, unless the bytes hold an array of real numbers.
NumberTable parse_npy(std::string_view bytes, const std::string& place);

/// `type` is as NumPy spells it: "<f8".
std::string format_npy(std::string_view type, const std::vector<Index>& shape,
                       std::string_view data);

}  // namespace edgestep
