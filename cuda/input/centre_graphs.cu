// A warp owns one column of one graph. The sums are doubles, because a graph that needs centring
// lies far from the origin.
#include "cuda_backend.cuh"
#include "reduce.cuh"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    centre_columns(View<const Index> graph_offsets, View<const double> shares, Matrix<float> rows) {
  for (Index item = thread_index() / warp_size; item < (graph_offsets.size - 1) * rows.columns;
       item += thread_count() / warp_size) {
    const Index graph = item / rows.columns;
    const Index i = item - graph * rows.columns;
    if (shares[i] == 0) continue;
    const Index first = graph_offsets[graph];
    const Index end = graph_offsets[graph + 1];
    double sum = 0;
    for (Index row = first + lane_index(); row < end; row += warp_size) sum += rows(row, i);
    const double shift = shares[i] * reduce_lanes(sum) / static_cast<double>(end - first);
    for (Index row = first + lane_index(); row < end; row += warp_size)
      rows(row, i) = static_cast<float>(rows(row, i) - shift);
  }
}

}  // namespace

void CudaBackend::centre_graphs(View<const Index> graph_offsets, View<const double> shares,
                                Matrix<float> rows) {
  launch(queue_, "centre_columns", centre_columns,
         queue_.blocks_for((graph_offsets.size - 1) * rows.columns * warp_size), graph_offsets,
         shares, rows);
}

}  // namespace edgestep::cuda
