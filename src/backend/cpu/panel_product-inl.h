// The core of our own dense products. They are thin, so only b is packed: a panel of it stays in
// the first cache while the rows of a go by, and a block of `out` stays in registers.
//
// An operand is a matrix of 32-bit words. Each is a float, or two bfloat16 that follow each other
// along the inner dimension. Words travel as floats, and only a step of the product looks inside.
#if defined(EDGESTEP_CPU_PANEL_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EDGESTEP_CPU_PANEL_PRODUCT_INL_H
#undef EDGESTEP_CPU_PANEL_PRODUCT_INL_H
#else
#define EDGESTEP_CPU_PANEL_PRODUCT_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

inline constexpr Index panel_vectors = 4;
inline constexpr Index panel_depth = 128;
inline constexpr Index most_panel_columns = panel_vectors * row_alignment;

/// The words of op(a).
struct LeftOperand {
  const float* data;
  Index row_step;
  Index depth_step;
};

HWY_INLINE float word_at(const float* address) {
  float word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

/// panel(k, j) = words(j, k).
HWY_INLINE void pack_transposed(Matrix<const float> words, Matrix<float> panel) {
  Index done = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Four perfect unshuffles transpose a square of 16.
  constexpr Index side = row_alignment;
  const Floats tag;
  for (; done + side <= panel.rows; done += side) {
    for (Index j = 0; j < panel.columns; j += side) {
      hn::Vec<Floats> rows[side];
      hn::Vec<Floats> dealt[side];
      HWY_UNROLL(16)
      for (Index i = 0; i < side; ++i) rows[i] = load(&words(j + i, done));
      HWY_UNROLL(4)
      for (int round = 0; round < 4; ++round) {
        HWY_UNROLL(8)
        for (Index i = 0; i < side / 2; ++i) {
          dealt[i] = hn::ConcatEven(tag, rows[2 * i + 1], rows[2 * i]);
          dealt[i + side / 2] = hn::ConcatOdd(tag, rows[2 * i + 1], rows[2 * i]);
        }
        HWY_UNROLL(16)
        for (Index i = 0; i < side; ++i) rows[i] = dealt[i];
      }
      HWY_UNROLL(16)
      for (Index i = 0; i < side; ++i) store(rows[i], &panel(done + i, j));
    }
  }
#endif
  for (Index k = done; k < panel.rows; ++k) {
    for (Index j = 0; j < panel.columns; ++j) panel(k, j) = word_at(&words(j, k));
  }
}

/// out = a · panel, or out += that, in blocks of `Rows` rows and `Vectors` vectors. It returns the
/// rows that are left over. Step::add(a, b, sum) adds the products of two vectors of words.
template <class Step, int Rows, int Vectors>
HWY_INLINE Matrix<float> multiply_blocks(LeftOperand& a, Matrix<const float> panel,
                                         Matrix<float> out, bool accumulate) {
  const Floats tag;
  for (; out.rows >= Rows;
       out.rows -= Rows, out.data = out.row(Rows), a.data += Rows * a.row_step) {
    hn::Vec<Floats> sums[Rows][Vectors];
    HWY_UNROLL(8)
    for (Index i = 0; i < Rows; ++i) {
      HWY_UNROLL(4)
      for (Index v = 0; v < Vectors; ++v) {
        sums[i][v] = hn::Zero(tag);
        __builtin_prefetch(&out(i, v * lanes()));
      }
    }

    const float* words = a.data;
    const float* const end = panel.row(panel.rows);
    HWY_UNROLL(2)
    for (const float* b = panel.data; b != end; b += Vectors * lanes(), words += a.depth_step) {
      // A transposed operand is read down its columns, which the processor cannot foresee.
      __builtin_prefetch(words + panel_depth * a.depth_step, 0, 2);
      HWY_UNROLL(8)
      for (Index i = 0; i < Rows; ++i) {
        const auto factor = hn::Set(tag, word_at(words + i * a.row_step));
        HWY_UNROLL(4)
        for (Index v = 0; v < Vectors; ++v)
          sums[i][v] = Step::add(factor, load(b + v * lanes()), sums[i][v]);
      }
    }

    HWY_UNROLL(8)
    for (Index i = 0; i < Rows; ++i) {
      HWY_UNROLL(4)
      for (Index v = 0; v < Vectors; ++v) {
        float* to = &out(i, v * lanes());
        store(accumulate ? sums[i][v] + load(to) : sums[i][v], to);
      }
    }
  }
  return out;
}

template <class Step, int Vectors>
HWY_INLINE void multiply_vectors(LeftOperand a, Matrix<const float> panel, Matrix<float> out,
                                 bool accumulate) {
  out = multiply_blocks<Step, (Vectors > 2 ? 6 : 8), Vectors>(a, panel, out, accumulate);
  out = multiply_blocks<Step, 2, Vectors>(a, panel, out, accumulate);
  multiply_blocks<Step, 1, Vectors>(a, panel, out, accumulate);
}

/// out = a · panel, or out += that, for a panel of up to panel_vectors whole vectors.
template <class Step>
HWY_INLINE void multiply_panel(LeftOperand a, Matrix<const float> panel, Matrix<float> out,
                               bool accumulate) {
  const Index vectors = panel.columns / lanes();
  if (vectors == 4) return multiply_vectors<Step, 4>(a, panel, out, accumulate);
  if (vectors == 3) return multiply_vectors<Step, 3>(a, panel, out, accumulate);
  if (vectors == 2) return multiply_vectors<Step, 2>(a, panel, out, accumulate);
  multiply_vectors<Step, 1>(a, panel, out, accumulate);
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
