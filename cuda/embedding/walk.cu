// A thread per walk, and a thread per block of four negatives.
#include "cuda_backend.cuh"
#include "ops/embedding/graph_steps.h"
#include "thrust.cuh"

namespace edgestep::cuda {
namespace {

struct TakeWalk {
  Csr graph;
  Walks walks;
  Matrix<Node> visited;

  __device__ void operator()(Index walk) const {
    Node node = walks.starts[walk];
    RandomBlock random{};
    for (Index step = 0; step < visited.columns; ++step) {
      if (step % RandomBlock::size == 0)
        random = walks.random.block(walks.first_item + walk, step / RandomBlock::size);
      const Index arc = choose_arc(graph, node, random.bits[0]);
      node = arc < 0 ? no_node : graph.targets[arc];
      visited(walk, step) = node;
      // Shifting the words keeps them in registers, and so one copy of the step serves all four.
      for (int word = 1; word < RandomBlock::size; ++word)
        random.bits[word - 1] = random.bits[word];
    }
  }
};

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
      drawn(row, column) = unless_neighbour(
          graph, source, choose_candidate(graph, negatives.sides, source, random.bits[word]));
    }
  }
};

struct LocateNode {
  Node first;
  Node step;
  View<Node> nodes;

  __device__ void operator()(Index i) const {
    nodes[i] = nodes[i] % step == first ? nodes[i] / step : no_node;
  }
};

}  // namespace

void CudaBackend::walk(const Csr& graph, const Walks& walks, Matrix<Node> visited) {
  for_each_index(queue_, visited.rows, TakeWalk{graph, walks, visited});
}

void CudaBackend::draw_negatives(const Csr& graph, const Negatives& negatives, Matrix<Node> drawn) {
  const Index blocks = divide_up(drawn.columns, RandomBlock::size);
  for_each_index(queue_, drawn.rows * blocks, DrawNegatives{graph, negatives, drawn, blocks});
}

void CudaBackend::locate_nodes(RowRange rows, View<Node> nodes) {
  for_each_index(queue_, nodes.size,
                 LocateNode{static_cast<Node>(rows.first), static_cast<Node>(rows.step), nodes});
}

}  // namespace edgestep::cuda
