#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"
#include "ops/embedding/graph_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/embedding/average_neighbours.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

template <class T>
void average_rows_of(const Csr& graph, Matrix<const T> rows, Index begin, Matrix<T> out) {
  constexpr Index arcs_ahead = 16;
  constexpr Index strip = 256;  // This many columns are summed at once, in float32.
  float sum[strip];
  for (Index first = 0; first < rows.columns; first += strip) {
    const Matrix<const T> some = rows.with_columns(first, std::min(strip, rows.columns - first));
    for (Index node = begin; node < begin + out.rows; ++node) {
      for (Index i = 0; i < some.columns; i += lanes()) store(load(&some(node, i)), sum + i);
      const RowRange arcs = averaged_arcs(graph, node);
      for (Index arc = arcs.first; arc < arcs[arcs.count]; arc += arcs.step) {
        prefetch_row(some,
                     graph.targets[std::min(arc + arcs_ahead * arcs.step, graph.targets.size - 1)]);
        const T* row = some.row(graph.targets[arc]);
        for (Index i = 0; i < some.columns; i += lanes()) add_to(sum + i, load(row + i));
      }

      const auto share = hn::Set(Floats{}, 1 / static_cast<float>(arcs.count + 1));
      for (Index i = 0; i < some.columns; i += lanes())
        store(share * load(sum + i), &out(node - begin, first + i));
    }
  }
}

void average_rows(const Csr& graph, ConstMixed rows, Index begin, Mixed out) {
  rows.is_bfloat16() ? average_rows_of(graph, rows.as<Bfloat16>(), begin, out.as<Bfloat16>())
                     : average_rows_of(graph, rows.as<float>(), begin, out.as<float>());
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(average_rows);

void CpuBackend::average_neighbours(const Csr& graph, ConstMixed rows, Index first, Mixed out) {
  parallel_blocks(out.rows, 256, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(average_rows)
    (graph, rows, first + begin, out.with_rows({begin, end - begin}));
  });
}

}  // namespace edgestep
#endif
