#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/embedding/fill_uniform.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

void fill_batch(Mixed out, float bound, RandomStream stream, RowRange items, Index begin,
                Index end) {
  RandomBatch random;
  for (Index column = 0; column < out.columns; ++column) {
    const Index word = column % RandomBlock::size;
    if (word == 0)
      random.draw(stream, {items[begin], end - begin, items.step}, column / RandomBlock::size);
    for (Index row = begin; row < end; ++row) {
      const float value = bound * signed_unit(random.bits[word][row - begin]);
      if (out.is_bfloat16()) {
        out.as<Bfloat16>()(row, column) = Bfloat16(value);
      } else {
        out.as<float>()(row, column) = value;
      }
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(fill_batch);

void CpuBackend::fill_uniform(Mixed out, float bound, RandomStream random, RowRange items) {
  parallel_blocks(out.rows, HWY_NAMESPACE::RandomBatch::size, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(fill_batch)(out, bound, random, items, begin, end);
  });
}

}  // namespace edgestep
#endif
