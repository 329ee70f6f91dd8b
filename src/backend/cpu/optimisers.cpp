#include <array>
#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/optimisers.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

void adam_rows(const Update& update, const Moments& moments, const Adam& options,
               const Adam::Factors& factors, Index begin, Index end) {
  // Copies, which the stores below cannot alias, stay in registers.
  const Adam adam = options;
  const Adam::Factors factor = factors;
  for (Index row = begin; row < end; ++row) {
    if (!update.touches(row)) continue;
    const float* gradients = update.gradient.row(row);
    float* values = update.values.row(row);
    float* firsts = moments.first.row(row);
    float* seconds = moments.second.row(row);
    for_each_vector(update.values.columns, [&](auto tag, Index i) HWY_ATTR {
      const auto value = hn::LoadU(tag, values + i);
      const auto gradient =
          hn::MulAdd(hn::Set(tag, adam.coupled_decay), value, hn::LoadU(tag, gradients + i));
      const auto first = hn::MulAdd(hn::Set(tag, adam.beta1), hn::LoadU(tag, firsts + i),
                                    hn::Mul(hn::Set(tag, 1 - adam.beta1), gradient));
      const auto second =
          hn::MulAdd(hn::Set(tag, adam.beta2), hn::LoadU(tag, seconds + i),
                     hn::Mul(hn::Mul(hn::Set(tag, 1 - adam.beta2), gradient), gradient));
      const auto direction =
          hn::Div(first, hn::MulAdd(hn::Set(tag, factor.adaptivity), hn::Sqrt(second),
                                    hn::Set(tag, factor.offset)));
      const auto kept = hn::Mul(hn::Set(tag, factor.kept), value);
      hn::StoreU(first, tag, firsts + i);
      hn::StoreU(second, tag, seconds + i);
      hn::StoreU(hn::NegMulAdd(hn::Set(tag, factor.step_size), direction, kept), tag, values + i);
    });
  }
}

void sgd_rows(const Update& update, Matrix<float> velocity, Sgd sgd, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    if (!update.touches(row)) continue;
    for_each_vector(update.values.columns, [&](auto tag, Index i) HWY_ATTR {
      const auto value = hn::LoadU(tag, &update.values(row, i));
      const auto gradient = hn::MulAdd(hn::Set(tag, sgd.weight_decay), value,
                                       hn::LoadU(tag, &update.gradient(row, i)));
      const auto speed =
          hn::MulAdd(hn::Set(tag, sgd.momentum), hn::LoadU(tag, &velocity(row, i)), gradient);
      hn::StoreU(speed, tag, &velocity(row, i));
      hn::StoreU(hn::NegMulAdd(hn::Set(tag, sgd.rate), speed, value), tag, &update.values(row, i));
    });
  }
}

/// Σ |gradient| / (|value| + epsilon).
double sum_relative_gradients(const Update& update, float epsilon, Index begin, Index end) {
  double sum = 0;
  for (Index row = begin; row < end; ++row) {
    if (!update.touches(row)) continue;
    for_each_vector(update.values.columns, [&](auto tag, Index i) HWY_ATTR {
      const auto gradient = hn::Abs(hn::LoadU(tag, &update.gradient(row, i)));
      const auto value = hn::Abs(hn::LoadU(tag, &update.values(row, i)));
      sum += sum_of(tag, hn::Div(gradient, hn::Add(value, hn::Set(tag, epsilon))));
    });
  }
  return sum;
}

void descend_rows(const Update& update, float rate, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    if (!update.touches(row)) continue;
    for_each_vector(update.values.columns, [&](auto tag, Index i) HWY_ATTR {
      float* values = &update.values(row, i);
      const auto gradient = hn::LoadU(tag, &update.gradient(row, i));
      hn::StoreU(hn::NegMulAdd(hn::Set(tag, rate), gradient, hn::LoadU(tag, values)), tag, values);
    });
  }
}

HWY_INLINE float sum_squares(const float* row, Index columns) {
  float sum = 0;
  for_each_vector(columns, [&](auto tag, Index i) HWY_ATTR {
    const auto value = hn::LoadU(tag, row + i);
    sum += sum_of(tag, hn::Mul(value, value));
  });
  return sum;
}

void row_rms_rows(const Update& update, Matrix<float> state, RowRms options, Index begin,
                  Index end) {
  const auto columns = static_cast<float>(update.values.columns);
  for (Index row = begin; row < end; ++row) {
    if (!update.touches(row)) continue;
    const float* gradients = update.gradient.row(row);
    float* values = update.values.row(row);
    const float factor =
        options.advance(state.row(row), sum_squares(gradients, update.values.columns) / columns);
    for_each_vector(update.values.columns, [&](auto tag, Index i) HWY_ATTR {
      const auto kept = hn::Mul(hn::Set(tag, options.kept), hn::LoadU(tag, values + i));
      hn::StoreU(hn::NegMulAdd(hn::Set(tag, factor), hn::LoadU(tag, gradients + i), kept), tag,
                 values + i);
    });
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(adam_rows);
HWY_EXPORT(sgd_rows);
HWY_EXPORT(sum_relative_gradients);
HWY_EXPORT(descend_rows);
HWY_EXPORT(row_rms_rows);

constexpr Index rows_per_update = 64;

void CpuBackend::adam(const Update& update, const Moments& moments, const Adam& options) {
  const Adam::Factors factors = options.factors();
  parallel_blocks(update.values.rows, rows_per_update, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(adam_rows)(update, moments, options, factors, begin, end);
  });
}

void CpuBackend::sgd(const Update& update, Matrix<float> velocity, const Sgd& options) {
  parallel_blocks(update.values.rows, rows_per_update, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(sgd_rows)(update, velocity, options, begin, end);
  });
}

void CpuBackend::percent_delta(const Update& update, const PercentDelta& options) {
  std::array<double, 256> sums{};
  const Index block = std::max(rows_per_update, divide_up(update.values.rows, std::ssize(sums)));
  parallel_blocks(update.values.rows, block, [&](Index begin, Index end) {
    sums[begin / block] =
        HWY_DYNAMIC_DISPATCH(sum_relative_gradients)(update, options.epsilon, begin, end);
  });
  double sum = std::accumulate(sums.begin(), sums.end(), 0.0);
  if (update.is_split()) all_reduce(View<double>{&sum, 1});
  const float rate = options.step_size(sum, update.whole_size());
  parallel_blocks(update.values.rows, block, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(descend_rows)(update, rate, begin, end);
  });
}

void CpuBackend::row_rms(const Update& update, Matrix<float> state, const RowRms& options) {
  parallel_blocks(update.values.rows, rows_per_update, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(row_rms_rows)(update, state, options, begin, end);
  });
}

}  // namespace edgestep
#endif
