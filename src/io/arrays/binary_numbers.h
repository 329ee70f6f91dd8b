#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/view.h"

namespace edgestep {

/// How a file stores a number.
struct NumberFormat {
  enum class Kind { signed_integer, unsigned_integer, floating, brain_floating };

  Kind kind = Kind::floating;
  Index bytes = 4;
  bool big_endian = false;

  bool is_supported() const;
  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  /// Replaces `values` by the numbers in `data`.
  void decode(std::string_view data, std::vector<double>& values) const;
  /// Of integers: in decimal, with all their digits.
  std::vector<std::string> spell(std::string_view data) const;
};

template <class T>
std::string_view bytes_of(View<T> values) {
  return {reinterpret_cast<const char*>(values.data), static_cast<std::size_t>(values.bytes())};
}

/// Whether an array of this shape takes exactly `bytes`. No shape overflows it.
bool fills(const std::vector<Index>& shape, Index bytes_each, Index bytes);

}  // namespace edgestep
