// Shaped, non-owning views of host or device memory. Kernels take them by value.
#pragma once

#include <iterator>
#include <type_traits>

#include "base/types.h"

namespace edgestep {

/// Rows of embeddings and of channels are padded with zeros to a multiple of this many floats. Each
/// then fills whole cache lines, SIMD vectors and 16-byte loads, and the gathers need no tail.
inline constexpr Index row_alignment = 16;

/// The rows first, first + step, first + 2·step and so on: `count` of them.
struct RowRange {
  Index first = 0;
  Index count = 0;
  Index step = 1;

  EDGESTEP_PORTABLE Index operator[](Index i) const { return first + i * step; }
};

template <class T>
struct View {
  T* data = nullptr;
  Index size = 0;

  EDGESTEP_PORTABLE T& operator[](Index i) const { return data[i]; }
  EDGESTEP_PORTABLE T* begin() const { return data; }
  EDGESTEP_PORTABLE T* end() const { return data + size; }
  EDGESTEP_PORTABLE bool empty() const { return size == 0; }
  EDGESTEP_PORTABLE View part(Index first, Index count) const { return {data + first, count}; }
  Index bytes() const { return size * static_cast<Index>(sizeof(T)); }

  template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
  EDGESTEP_PORTABLE operator View<Const>() const {
    return {data, size};
  }
};

/// A row-major matrix whose rows lie `stride` elements apart.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = columns;

  EDGESTEP_PORTABLE T* row(Index i) const { return data + i * stride; }
  EDGESTEP_PORTABLE T& operator()(Index i, Index j) const { return data[i * stride + j]; }
  EDGESTEP_PORTABLE Index size() const { return rows * columns; }

  Matrix with_rows(RowRange range) const {
    return {row(range.first), range.count, columns, stride * range.step};
  }
  Matrix top(Index count) const { return {data, count, columns, stride}; }
  Matrix with_columns(Index first, Index count) const {
    return {data + first, rows, count, stride};
  }

  template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
  EDGESTEP_PORTABLE operator Matrix<Const>() const {
    return {data, rows, columns, stride};
  }
};

template <class Container>
auto view_of(Container& container) {
  return View<std::remove_pointer_t<decltype(container.data())>>{container.data(),
                                                                 std::ssize(container)};
}

/// The first rows × columns elements of a view, as a matrix with no gaps.
template <class T>
Matrix<T> as_matrix(View<T> view, Index rows, Index columns) {
  return {view.data, rows, columns};
}

}  // namespace edgestep
