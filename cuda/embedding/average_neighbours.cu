// out[u] = (rows[u] + Σ rows[v] over the arcs (u, v)) / (degree + 1)
//
// A thread for each wide pack of a row, so neighbouring threads read one neighbour's row together.
#include "cuda_backend.cuh"
#include "mixed.cuh"
#include "ops/embedding/graph_steps.h"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    average_packs(Csr graph, ConstMixed rows, Index first, Mixed out) {
  const Index packs = rows.columns / wide;
  for (Index item = thread_index(); item < out.rows * packs; item += thread_count()) {
    const Index node = first + item / packs;
    const Index column = item % packs * wide;
    const RowRange arcs = averaged_arcs(graph, node);
    Wide sum = load(rows, node, column);
    for (Index i = 0; i < arcs.count; ++i) sum.add(1, load(rows, graph.targets[arcs[i]], column));
    const float share = 1 / static_cast<float>(arcs.count + 1);
    for (int i = 0; i < wide; ++i) sum[i] *= share;
    store(sum, out, node - first, column);
  }
}

}  // namespace

void CudaBackend::average_neighbours(const Csr& graph, ConstMixed rows, Index first, Mixed out) {
  launch(queue_, "average_packs", average_packs, queue_.blocks_for(out.size() / wide), graph, rows,
         first, out);
}

}  // namespace edgestep::cuda
