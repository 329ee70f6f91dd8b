// Products for AVX-512, which distributions' OpenBLAS leaves unused on processors newer than
// itself. Ours are thin, so only b is packed: a panel of it stays in the first cache while the rows
// of a go by, and a block of `out` stays in registers.
#include "backend/cpu/wide_gemm.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/wide_gemm.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

constexpr int width = row_alignment;
constexpr int block_rows = 6;
constexpr int panel_vectors = 4;
constexpr Index panel_depth = 128;

/// Four perfect unshuffles transpose a square of 16.
HWY_INLINE void transpose_square(const float* from, Index stride, float* to, Index to_stride) {
  const Floats tag;
  hn::Vec<Floats> rows[width];
  hn::Vec<Floats> dealt[width];
  HWY_UNROLL(16)
  for (int i = 0; i < width; ++i) rows[i] = hn::LoadU(tag, from + i * stride);
  HWY_UNROLL(4)
  for (int round = 0; round < 4; ++round) {
    HWY_UNROLL(8)
    for (Index i = 0; i < width / 2; ++i) {
      dealt[i] = hn::ConcatEven(tag, rows[2 * i + 1], rows[2 * i]);
      dealt[i + width / 2] = hn::ConcatOdd(tag, rows[2 * i + 1], rows[2 * i]);
    }
    HWY_UNROLL(16)
    for (int i = 0; i < width; ++i) rows[i] = dealt[i];
  }
  HWY_UNROLL(16)
  for (int i = 0; i < width; ++i) hn::Store(rows[i], tag, to + i * to_stride);
}

/// Fills the panel from op(b), starting at a row and a column of that.
HWY_INLINE void pack(const Product& product, Index row, Index column, Matrix<float> panel) {
  const Matrix<const float> b = product.b;
  if (!product.transpose_b) {
    for (Index k = 0; k < panel.rows; ++k) {
      for (Index j = 0; j < panel.columns; j += width) {
        hn::Store(hn::LoadU(Floats{}, &b(row + k, column + j)), Floats{}, &panel(k, j));
      }
    }
    return;
  }
  const Index whole = panel.rows / width * width;
  for (Index j = 0; j < panel.columns; j += width) {
    for (Index k = 0; k < whole; k += width) {
      transpose_square(&b(column + j, row + k), b.stride, &panel(k, j), panel.stride);
    }
  }
  for (Index k = whole; k < panel.rows; ++k) {
    for (Index j = 0; j < panel.columns; ++j) panel(k, j) = b(column + j, row + k);
  }
}

/// out = op(a) · panel, for the part of op(a) that starts at `first_depth`.
template <int Vectors>
HWY_NOINLINE void multiply_panel(Product product, Index first_depth, Matrix<const float> panel,
                                 Matrix<float> out) {
  const Floats tag;
  const Index row_step = product.transpose_a ? 1 : product.a.stride;
  const Index depth_step = product.transpose_a ? product.a.stride : 1;
  const bool accumulate = product.accumulate || first_depth > 0;
  for (Index first = 0; first < out.rows; first += block_rows) {
    // The last block repeats its last row, and stores it once.
    const Index last = std::min<Index>(block_rows, out.rows - first) - 1;
    const float* a[block_rows];
    hn::Vec<Floats> sums[block_rows][Vectors];
    HWY_UNROLL(6)
    for (Index i = 0; i < block_rows; ++i) {
      const Index row = first + std::min(i, last);
      a[i] = product.a.data + row * row_step + first_depth * depth_step;
      HWY_UNROLL(4)
      for (Index v = 0; v < Vectors; ++v) {
        sums[i][v] = hn::Zero(tag);
        __builtin_prefetch(&out(row, v * width));
      }
    }
    const float* const end = panel.row(panel.rows);
    Index along = 0;
    for (const float* b = panel.data; b < end; b += panel.stride, along += depth_step) {
      HWY_UNROLL(6)
      for (int i = 0; i < block_rows; ++i) {
        const auto factor = hn::Set(tag, a[i][along]);
        HWY_UNROLL(4)
        for (Index v = 0; v < Vectors; ++v) {
          sums[i][v] = hn::MulAdd(factor, hn::Load(tag, b + v * width), sums[i][v]);
        }
      }
    }
    HWY_UNROLL(6)
    for (int i = 0; i < block_rows; ++i) {
      if (i > last) break;
      HWY_UNROLL(4)
      for (Index v = 0; v < Vectors; ++v) {
        float* to = &out(first + i, v * width);
        hn::StoreU(accumulate ? sums[i][v] + hn::LoadU(tag, to) : sums[i][v], tag, to);
      }
    }
  }
}

bool multiply(const Product& product, Matrix<float> out) {
  if (out.columns % width != 0 || product.depth() == 0) return false;
  constexpr decltype(&multiply_panel<1>) kernels[] = {multiply_panel<1>, multiply_panel<2>,
                                                      multiply_panel<3>, multiply_panel<4>};
  constexpr Index panel_columns = Index{panel_vectors} * width;
  HWY_ALIGN float memory[panel_depth * panel_columns];
  for (Index depth = 0; depth < product.depth(); depth += panel_depth) {
    for (Index column = 0; column < out.columns; column += panel_columns) {
      const Matrix<float> panel{memory, std::min(panel_depth, product.depth() - depth),
                                std::min(panel_columns, out.columns - column)};
      pack(product, depth, column, panel);
      kernels[panel.columns / width - 1](product, depth, panel,
                                         out.with_columns(column, panel.columns));
    }
  }
  return true;
}

#else

bool multiply(const Product& /*product*/, Matrix<float> /*out*/) { return false; }

#endif

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(multiply);

bool multiply_with_wide_vectors(const Product& product, Matrix<float> out) {
  return HWY_DYNAMIC_DISPATCH(multiply)(product, out);
}

}  // namespace edgestep
#endif
