#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/normalise.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// out(row, column) = value(row, column), a vector at a time.
template <class Value>
HWY_INLINE void fill_rows(Matrix<float> out, Index begin, Index end, const Value& value) {
  for (Index row = begin; row < end; ++row) {
    for (Index column = 0; column < out.columns; column += lanes()) {
      hn::StoreU(value(row, column), Floats{}, &out(row, column));
    }
  }
}

void normalise_rows(Matrix<const float> z, Coefficients of, Activation activation,
                    Matrix<float> out, Index begin, Index end) {
  fill_rows(out, begin, end, [=](Index row, Index column) HWY_ATTR {
    const auto centred = load(&z(row, column)) - load(of.mean + column);
    return activate(Floats{}, activation,
                    hn::MulAdd(centred, load(of.scale + column), load(of.shift + column)));
  });
}

void batch_norm_backward_rows(Matrix<const float> z, Coefficients of, Matrix<float> gradient,
                              Index begin, Index end) {
  fill_rows(gradient, begin, end, [=](Index row, Index column) HWY_ATTR {
    const auto centred = load(&z(row, column)) - load(of.mean + column);
    return hn::MulAdd(load(&gradient(row, column)), load(of.scale + column),
                      hn::MulAdd(centred, load(of.slope + column), load(of.offset + column)));
  });
}

void activate_rows(Activation activation, Matrix<float> values, Index begin, Index end) {
  fill_rows(values, begin, end, [=](Index row, Index column) HWY_ATTR {
    return activate(Floats{}, activation, load(&values(row, column)));
  });
}

void activation_backward_rows(Activation activation, Matrix<const float> out,
                              Matrix<float> gradient, Index begin, Index end) {
  fill_rows(gradient, begin, end, [=](Index row, Index column) HWY_ATTR {
    return load(&gradient(row, column)) * derivative(Floats{}, activation, load(&out(row, column)));
  });
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(batch_norm_backward_rows);
HWY_EXPORT(activate_rows);
HWY_EXPORT(activation_backward_rows);

namespace {

/// Calls work(arguments..., begin, end) on blocks of rows. A tile is one block.
template <class Work, class... Arguments>
void on_rows(Index rows, Work work, const Arguments&... arguments) {
  parallel_blocks(rows, 512, [&](Index begin, Index end) { work(arguments..., begin, end); });
}

}  // namespace

void CpuBackend::fit_norm(const NormState& norm) {
  for (Index channel = 0; channel < norm.biases.columns; ++channel) norm.fit(channel);
}

void CpuBackend::differentiate_norm(const NormState& norm, const NormGradients& gradients) {
  for (Index channel = 0; channel < norm.biases.columns; ++channel) {
    norm.differentiate(channel, gradients);
  }
}

void CpuBackend::normalise(Matrix<const float> z, const Coefficients& coefficients,
                           Activation activation, Matrix<float> out) {
  on_rows(z.rows, HWY_DYNAMIC_DISPATCH(normalise_rows), z, coefficients, activation, out);
}

void CpuBackend::batch_norm_backward(Matrix<const float> z, const Coefficients& coefficients,
                                     Matrix<float> gradient) {
  on_rows(z.rows, HWY_DYNAMIC_DISPATCH(batch_norm_backward_rows), z, coefficients, gradient);
}

void CpuBackend::activate(Activation activation, Matrix<float> values) {
  if (activation.kind == Activation::Kind::none) return;
  on_rows(values.rows, HWY_DYNAMIC_DISPATCH(activate_rows), activation, values);
}

void CpuBackend::activation_backward(Activation activation, Matrix<const float> out,
                                     Matrix<float> gradient) {
  if (activation.kind == Activation::Kind::none) return;
  on_rows(out.rows, HWY_DYNAMIC_DISPATCH(activation_backward_rows), activation, out, gradient);
}

}  // namespace edgestep
#endif
