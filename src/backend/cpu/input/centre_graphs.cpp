#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

namespace edgestep {

void CpuBackend::centre_graphs(View<const Index> graph_offsets, View<const double> shares,
                               Matrix<float> rows) {
  const Index graphs = graph_offsets.size - 1;
  parallel_each(
      graphs, rows_per_task(1 + rows.size() / std::max<Index>(1, graphs)), [&](Index graph) {
        const Index first = graph_offsets[graph];
        const Matrix<float> own = rows.with_rows({first, graph_offsets[graph + 1] - first});
        for (Index i = 0; i < own.columns; ++i) {
          if (shares[i] == 0) continue;
          double sum = 0;
          for (Index row = 0; row < own.rows; ++row) sum += own(row, i);
          const double shift = shares[i] * sum / static_cast<double>(own.rows);
          for (Index row = 0; row < own.rows; ++row)
            own(row, i) = static_cast<float>(own(row, i) - shift);
        }
      });
}

}  // namespace edgestep
