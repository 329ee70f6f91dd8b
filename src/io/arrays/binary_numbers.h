#pragma once

#include <string_view>
#include <vector>

#include "core/types.h"

namespace edgestep {

/// How a file stores a number.
struct NumberFormat {
  enum class Kind { signed_integer, unsigned_integer, floating, brain_floating };

  Kind kind = Kind::floating;
  Index bytes = 4;
  bool big_endian = false;

  bool is_supported() const;
  /// Replaces `values` by the numbers in `data`.
  void decode(std::string_view data, std::vector<double>& values) const;
};

/// Whether an array of this shape takes exactly `bytes`. No shape overflows it.
bool fills(const std::vector<Index>& shape, Index bytes_each, Index bytes);

}  // namespace edgestep
