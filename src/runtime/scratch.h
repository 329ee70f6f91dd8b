#pragma once

#include <cstddef>
#include <string>

#include "base/mixed.h"
#include "edgestep/error.h"

namespace edgestep {

/// Hands out consecutive parts of a buffer that outlives it, so that an operation allocates
/// nothing. It is passed by value: what a callee takes is free again when the callee returns.
class Scratch {
 public:
  static constexpr Index alignment = 256;

  explicit Scratch(View<std::byte> memory) : memory_(memory) {}

  /// The bytes that constructing Layout(scratch, shape...) takes.
  template <class Layout, class... Shape>
  static Index bytes_for(const Shape&... shape) {
    Scratch counter;
    [[maybe_unused]] const Layout layout(counter, shape...);
    return counter.used_;
  }

  template <class T>
  View<T> take(Index count) {
    const Index first = used_;
    used_ += round_up(count * static_cast<Index>(sizeof(T)), alignment);
    if (only_counting_) return {nullptr, count};
    if (used_ > memory_.size) {
      throw Error("an operation needs " + std::to_string(used_) + " bytes of scratch memory, but " +
                  std::to_string(memory_.size) + " were planned; please report this as a bug");
    }
    return {reinterpret_cast<T*>(memory_.data + first), count};
  }

  template <class T>
  Matrix<T> take(Index rows, Index columns) {
    return as_matrix(take<T>(rows * columns), rows, columns);
  }

  Mixed take(Index rows, Index columns, Precision precision) {
    return {take<std::byte>(rows * columns * bytes_of(precision)).data, rows, columns, precision};
  }

 private:
  Scratch() : only_counting_(true) {}

  View<std::byte> memory_;
  Index used_ = 0;
  bool only_counting_ = false;
};

}  // namespace edgestep
