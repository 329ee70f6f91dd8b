// Products in float32 for AVX-512, which distributions' OpenBLAS leaves unused on processors newer
// than itself.
#include "backend/cpu/wide_gemm.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/wide_gemm.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/panel_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

struct FloatStep {
  HWY_INLINE static hn::Vec<Floats> add(hn::Vec<Floats> a, hn::Vec<Floats> b, hn::Vec<Floats> sum) {
    return hn::MulAdd(a, b, sum);
  }
};

HWY_NOINLINE void multiply_floats(LeftOperand a, Matrix<const float> panel, Matrix<float> out,
                                  bool accumulate) {
  multiply_panel<FloatStep>(a, panel, out, accumulate);
}

HWY_INLINE bool is_aligned(const float* floats) {
  return reinterpret_cast<std::uintptr_t>(floats) % sizeof(hn::Vec<Floats>) == 0;
}

/// The part of op(b) from (depth, column) on, with the shape of `panel` and without gaps. It is
/// copied there, unless b already has that form.
HWY_INLINE Matrix<const float> pack_panel(Matrix<const float> b, bool transposed, Index depth,
                                          Index column, Matrix<float> panel) {
  if (transposed) {
    pack_transposed({&b(column, depth), panel.columns, panel.rows, b.stride}, panel);
    return panel;
  }
  if (b.stride == panel.columns && is_aligned(b.data)) return b.with_rows({depth, panel.rows});
  for (Index k = 0; k < panel.rows; ++k) {
    for (Index j = 0; j < panel.columns; j += lanes())
      store(load(&b(depth + k, column + j)), &panel(k, j));
  }
  return panel;
}

bool multiply(const Product& product, Matrix<float> out) {
  if (out.columns % row_alignment != 0 || product.depth() == 0) return false;
  const Matrix<const float> a = product.a.as<float>();
  const Matrix<const float> b = product.b.as<float>();
  HWY_ALIGN float memory[panel_depth * most_panel_columns];
  for (Index depth = 0; depth < product.depth(); depth += panel_depth) {
    const LeftOperand left = product.transpose_a ? LeftOperand{a.row(depth), 1, a.stride}
                                                 : LeftOperand{&a(0, depth), a.stride, 1};
    for (Index column = 0; column < out.columns; column += most_panel_columns) {
      const Matrix<float> panel{memory, std::min(panel_depth, product.depth() - depth),
                                std::min(most_panel_columns, out.columns - column)};
      multiply_floats(left, pack_panel(b, product.transpose_b, depth, column, panel),
                      out.with_columns(column, panel.columns), product.accumulate || depth > 0);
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
