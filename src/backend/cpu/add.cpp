#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/add.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

void add_rows(Matrix<const float> from, Matrix<float> to, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    const float* addend = from.row(row);
    float* sum = to.row(row);
    for_each_vector(to.columns, [&](auto tag, Index i) HWY_ATTR {
      hn::StoreU(hn::Add(hn::LoadU(tag, sum + i), hn::LoadU(tag, addend + i)), tag, sum + i);
    });
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(add_rows);

void CpuBackend::copy(Matrix<const float> from, Matrix<float> to) {
  parallel_each(to.rows, rows_per_task(to.columns),
                [&](Index row) { std::copy_n(from.row(row), to.columns, to.row(row)); });
}

void CpuBackend::add(Matrix<const float> from, Matrix<float> to) {
  parallel_blocks(to.rows, rows_per_task(to.columns), [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(add_rows)(from, to, begin, end);
  });
}

}  // namespace edgestep
#endif
