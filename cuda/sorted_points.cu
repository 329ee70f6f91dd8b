#include <cmath>

#include "reduce.cuh"
#include "sort.cuh"
#include "sorted_points.cuh"

namespace edgestep::cuda {
namespace {

/// A block per graph. The curve fills a cube around the graph, in its first coordinates.
__global__ void __launch_bounds__(block_size)
    make_keys(Matrix<const float> points, Neighbours neighbours, View<std::uint64_t> keys) {
  __shared__ float corner[most_exact_coordinates];
  const int axes = static_cast<int>(points.columns);
  const int bits = min(32 / axes, 16);
  for (Index graph = blockIdx.x; graph < neighbours.graphs(); graph += gridDim.x) {
    const Index first = neighbours.graph_offsets[graph] + threadIdx.x;
    const Index end = neighbours.graph_offsets[graph + 1];
    float side = 0;
    for (int axis = 0; axis < axes; ++axis) {
      float low = INFINITY;
      float high = -INFINITY;
      for (Index node = first; node < end; node += block_size) {
        low = fminf(low, points(node, axis));
        high = fmaxf(high, points(node, axis));
      }
      low = -static_cast<float>(reduce_block(-low, Larger{}));
      side = fmaxf(side, static_cast<float>(reduce_block(high, Larger{})) - low);
      if (threadIdx.x == 0) corner[axis] = low;
    }
    __syncthreads();

    const auto last_cell = static_cast<float>((1 << bits) - 1);
    for (Index node = first; node < end; node += block_size) {
      std::uint64_t key = static_cast<std::uint64_t>(graph) << 32;
      for (int axis = 0; axis < axes; ++axis) {
        // fmaxf also turns the NaN of a graph with no extent into 0.
        const float share = fminf(fmaxf((points(node, axis) - corner[axis]) / side, 0), 1);
        const auto cell = static_cast<unsigned>(share * last_cell);
        for (int bit = 0; bit < bits; ++bit) key |= (cell >> bit & 1U) << (bit * axes + axis);
      }
      keys[node] = key;
      neighbours.order[node] = static_cast<Node>(node);
    }
  }
}

/// A warp per block of points.
__global__ void __launch_bounds__(block_size)
    arrange(Matrix<const float> unsorted, View<const Node> order, SortedPoints sorted) {
  for (Index place = thread_index(); place < sorted.points.columns; place += thread_count()) {
    const Node node = order[min(place, order.size - 1)];
    const Node lowest = reduce_lanes(node, [](Node a, Node b) { return min(a, b); });
    if (place % warp_size == 0) sorted.lowest_nodes[place / warp_size] = lowest;
    for (Index axis = 0; axis < unsorted.columns; ++axis) {
      const float value = unsorted(node, axis);
      sorted.points(axis, place) = value;
      if (axis >= sorted.lows.rows) continue;
      const float low = -reduce_lanes(-value, Larger{});
      const float high = reduce_lanes(value, Larger{});
      if (place % warp_size != 0) continue;
      sorted.lows(axis, place / warp_size) = low;
      sorted.highs(axis, place / warp_size) = high;
    }
  }
}

}  // namespace

SortedPoints::SortedPoints(Scratch& scratch, Index nodes, Index coordinates)
    : keys(scratch.take<std::uint64_t>(nodes)),
      points(scratch.take<float>(coordinates, round_up(nodes, warp_size))),
      lows(scratch.take<float>(std::min(coordinates, Index{most_exact_coordinates}),
                               divide_up(nodes, warp_size))),
      highs(scratch.take<float>(lows.rows, lows.columns)),
      lowest_nodes(scratch.take<Node>(lows.columns)),
      sort_space(take_sort_space(scratch, nodes, sizeof(std::uint64_t) + sizeof(Node))) {}

void SortedPoints::fill(const Queue& queue, Matrix<const float> unsorted,
                        const Neighbours& neighbours) const {
  launch(queue, "make_keys", make_keys, std::min(queue.most_blocks, neighbours.graphs()),
         unsorted.with_columns(0, lows.rows), neighbours, keys);
  sort_by_key(queue, keys, neighbours.order, sort_space);
  launch(queue, "arrange", arrange, queue.blocks_for(points.columns), unsorted, neighbours.order,
         *this);
}

}  // namespace edgestep::cuda
