#include <algorithm>
#include <bit>

#include "base/offsets.h"
#include "graph_tiles.cuh"
#include "reduce.cuh"
#include "sort.cuh"
#include "sorted_points.cuh"

namespace edgestep::cuda {
namespace {

constexpr Index measured_together = 2048;

/// Numbers that rise with the floats, from above 0.
__device__ unsigned rank_of(float value) {
  const unsigned bits = __float_as_uint(value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

__device__ float value_of(unsigned rank) {
  return __uint_as_float(rank >> 31 != 0 ? rank << 1 >> 1 : ~rank);
}

/// Raises each graph's extremes, from 0, to the ranks of its largest −x and x along each axis.
__global__ void __launch_bounds__(block_size)
    measure_graphs(Matrix<const float> points, View<const Index> offsets,
                   Matrix<unsigned> extremes) {
  const GraphTile tile(offsets, measured_together, blockIdx.x);
  if (tile.begin + threadIdx.x - lane_index() >= tile.end) return;
  for (Index which = 0; which < extremes.columns; ++which) {
    float largest = -INFINITY;
    for (Index node = tile.begin + threadIdx.x; node < tile.end; node += block_size)
      largest = fmaxf(largest, which % 2 == 0 ? -points(node, which / 2) : points(node, which / 2));
    largest = reduce_lanes(largest, Larger{});
    if (lane_index() == 0) atomicMax(&extremes(tile.graph, which), rank_of(largest));
  }
}

/// The curve fills a cube around each graph.
__global__ void __launch_bounds__(block_size)
    make_keys(Matrix<const float> points, Neighbours neighbours, SortedPoints sorted) {
  const Index axes = points.columns;
  const auto last_cell = static_cast<float>((1 << sorted.axis_bits) - 1);
  for (Index node = thread_index(); node < points.rows; node += thread_count()) {
    const Index graph = group_of(neighbours.graph_offsets, node);
    const auto extreme = [&](Index which) { return value_of(sorted.extremes(graph, which)); };
    float side = 0;
    for (Index axis = 0; axis < axes; ++axis)
      side = fmaxf(side, extreme(2 * axis) + extreme(2 * axis + 1));

    std::uint64_t key = static_cast<std::uint64_t>(graph) << (sorted.axis_bits * axes);
    for (Index axis = 0; axis < axes; ++axis) {
      // fmaxf also turns the NaN of a graph with no extent into 0.
      const float share = fminf(fmaxf((points(node, axis) + extreme(2 * axis)) / side, 0), 1);
      const auto cell = static_cast<std::uint64_t>(share * last_cell);
      for (int bit = 0; bit < sorted.axis_bits; ++bit)
        key |= (cell >> bit & 1) << (bit * axes + axis);
    }
    sorted.keys[node] = key;
    neighbours.order[node] = static_cast<Node>(node);
  }
}

__global__ void __launch_bounds__(block_size)
    arrange(Matrix<const float> unsorted, View<const Node> order, Matrix<float> points) {
  for (Index place = thread_index(); place < points.columns; place += thread_count()) {
    const Node node = order[min(place, order.size - 1)];
    for (Index axis = 0; axis < points.rows; ++axis) points(axis, place) = unsorted(node, axis);
  }
}

/// A warp per box. A point is a box with no extent.
__global__ void __launch_bounds__(block_size) join_boxes(Boxes parts, Boxes out) {
  for (Index item = thread_index(); item < out.lowest_nodes.size * warp_size;
       item += thread_count()) {
    const Index part = min(item, parts.lowest_nodes.size - 1);
    const Node lowest =
        reduce_lanes(parts.lowest_nodes[part], [](Node a, Node b) { return min(a, b); });
    if (lane_index() == 0) out.lowest_nodes[item / warp_size] = lowest;
    for (Index axis = 0; axis < out.lows.rows; ++axis) {
      const float low = -reduce_lanes(-parts.lows(axis, part), Larger{});
      const float high = reduce_lanes(parts.highs(axis, part), Larger{});
      if (lane_index() != 0) continue;
      out.lows(axis, item / warp_size) = low;
      out.highs(axis, item / warp_size) = high;
    }
  }
}

/// As many as the graph's number leaves, so that a few distant points do not crowd all the others
/// of a large cloud into one cell.
int bits_for(Index graphs, Index coordinates) {
  constexpr Index float_digits = 24;
  const auto free = static_cast<Index>(63 - std::bit_width<std::uint64_t>(graphs));
  return static_cast<int>(std::min(free / coordinates, float_digits));
}

}  // namespace

SortedPoints::SortedPoints(Scratch& scratch, Index graphs, Index nodes, Index coordinates)
    : keys(scratch.take<std::uint64_t>(nodes)),
      axis_bits(bits_for(graphs, coordinates)),
      points(scratch.take<float>(coordinates, round_up(nodes, warp_size))),
      extremes(scratch.take<unsigned>(graphs, 2 * coordinates)),
      sort_space(take_sort_space(scratch, nodes, sizeof(std::uint64_t) + sizeof(Node))) {
  Index count = nodes;
  for (Boxes* boxes : {&blocks, &groups, &regions}) {
    count = divide_up(count, warp_size);
    *boxes = {scratch.take<float>(coordinates, count), scratch.take<float>(coordinates, count),
              scratch.take<Node>(count)};
  }
}

void SortedPoints::fill(const Queue& queue, Matrix<const float> unsorted,
                        const Neighbours& neighbours) const {
  check(cudaMemsetAsync(extremes.data, 0, extremes.size() * sizeof(unsigned), queue.stream),
        "clear memory");
  launch(queue, "measure_graphs", measure_graphs, GraphTile::count(neighbours, measured_together),
         unsorted, neighbours.graph_offsets, extremes);
  launch(queue, "make_keys", make_keys, queue.blocks_for(unsorted.rows), unsorted, neighbours,
         *this);
  sort_by_key(queue, keys, neighbours.order, sort_space);
  launch(queue, "arrange", arrange, queue.blocks_for(points.columns), unsorted, neighbours.order,
         points);
  Boxes parts{points, points, neighbours.order};
  for (const Boxes& boxes : {blocks, groups, regions}) {
    launch(queue, "join_boxes", join_boxes, queue.blocks_for(boxes.lowest_nodes.size * warp_size),
           parts, boxes);
    parts = boxes;
  }
}

}  // namespace edgestep::cuda
