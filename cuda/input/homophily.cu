// A block takes one feature of one graph. Its counts are whole numbers, whose sum in double is
// exact.
#include "cuda_backend.cuh"
#include "reduce.cuh"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    share_equal_ends(Neighbours neighbours, Homophily homophily) {
  const Index graph = blockIdx.x / homophily.columns.size;
  const Index i = blockIdx.x % homophily.columns.size;
  const Index first = neighbours.graph_offsets[graph] + threadIdx.x;
  const Index end = neighbours.graph_offsets[graph + 1];
  Index matches = 0;
  for (Index node = first; node < end; node += block_size)
    matches += homophily.matches(neighbours, node, i);
  matches = static_cast<Index>(reduce_block(static_cast<double>(matches)));
  const float share = Homophily::share(neighbours, graph, matches);
  for (Index node = first; node < end; node += block_size) homophily.out(node, i) = share;
}

}  // namespace

void CudaBackend::homophily(const Neighbours& neighbours, const Homophily& homophily) {
  launch(queue_, "share_equal_ends", share_equal_ends, neighbours.graphs() * homophily.columns.size,
         neighbours, homophily);
}

}  // namespace edgestep::cuda
