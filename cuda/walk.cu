// A thread per walk, and a thread per block of four negatives.
#include "cuda_backend.cuh"
#include "ops/graph_steps.h"
#include "thrust.cuh"

namespace edgestep::cuda {
namespace {

// Within Thrust's kernel, which has no second bound, ptxas spills registers on Hopper.
__global__ void __launch_bounds__(block_size, 4)
    take_walks(Csr graph, Walks walks, Matrix<Node> visited) {
  for (Index walk = thread_index(); walk < visited.rows; walk += thread_count()) {
    Node node = walks.starts[walk];
    for (Index first = 0; first < visited.columns; first += RandomBlock::size) {
      const RandomBlock random =
          walks.random.block(walks.first_item + walk, first / RandomBlock::size);
      // A constant trip count unrolls, which keeps the random words in registers.
      for (int word = 0; word < RandomBlock::size; ++word) {
        if (first + word >= visited.columns) break;
        const Index arc = choose_arc(graph, node, random.bits[word]);
        node = arc < 0 ? no_node : graph.targets[arc];
        visited(walk, first + word) = node;
      }
    }
  }
}

struct DrawNegatives {
  Csr graph;
  Negatives negatives;
  Matrix<Node> drawn;
  Index blocks_per_source;

  __device__ void operator()(Index item) const {
    const Index row = item / blocks_per_source;
    const Index block = item % blocks_per_source;
    const Index source = negatives.sources[row];
    const RandomBlock random = negatives.random.block(source, block);
    for (int word = 0; word < RandomBlock::size; ++word) {
      const Index column = block * RandomBlock::size + word;
      if (column >= drawn.columns) return;
      drawn(row, column) = choose_negative(graph, negatives.sides, source, random.bits[word]);
    }
  }
};

}  // namespace

void CudaBackend::walk(const Csr& graph, const Walks& walks, Matrix<Node> visited) {
  launch(queue_, "take_walks", take_walks, queue_.blocks_for(visited.rows), graph, walks, visited);
}

void CudaBackend::draw_negatives(const Csr& graph, const Negatives& negatives, Matrix<Node> drawn) {
  const Index blocks = divide_up(drawn.columns, RandomBlock::size);
  for_each_index(queue_, drawn.rows * blocks, DrawNegatives{graph, negatives, drawn, blocks});
}

}  // namespace edgestep::cuda
