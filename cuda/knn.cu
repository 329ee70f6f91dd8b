// A warp per query. Its lanes hold the 32 nearest so far, in order, so selection needs no memory; a
// larger k takes further rounds, each for the next 32. The warp scans its own block of points
// first, then tests 32 boxes at a time and scans those that could hold anything nearer.
//
// Squares are summed unfused and in order, as on the CPU. Rounding is monotonic, so a box is never
// farther than a point inside it.
#include "cuda_backend.cuh"
#include "sorted_points.cuh"

namespace edgestep::cuda {
namespace {

/// Orders by distance, then by node: the bits of floats from 0 up rise with their values.
using Key = unsigned long long;
constexpr Key no_key = ~Key{0};

__device__ Key key_of(float distance, Node node) {
  return Key{__float_as_uint(distance)} << 32 | static_cast<unsigned>(node);
}

__device__ float add_square(float sum, float difference) {
  return __fadd_rn(sum, __fmul_rn(difference, difference));
}

/// One round. The whole warp calls every function. Coordinates is 0 where their number is known
/// only at run time.
template <int Coordinates>
struct Search {
  const SortedPoints& sorted;
  View<const Node> order;
  Index place;  ///< of the query
  Index begin;  ///< of its graph
  Index end;
  int wanted;  ///< up to 32
  Key least;   ///< smaller keys belong to earlier rounds
  Key mine = no_key;
  Key worst = no_key;  ///< that of the last lane wanted

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % warp_size; }

  __device__ void insert(Key key) {
    const Key below = __shfl_up_sync(all_lanes, mine, 1);
    if (key < mine) mine = lane() > 0 && key < below ? below : key;
  }

  __device__ void scan(Index block) {
    const Index other = block * warp_size + lane();
    float distance = 0;
    for (Index axis = 0; axis < (Coordinates > 0 ? Coordinates : sorted.points.rows); ++axis) {
      distance = add_square(distance, sorted.points(axis, place) - sorted.points(axis, other));
    }
    const bool counts = other >= begin && other < end && other != place;
    const Key key = counts ? key_of(distance, order[other]) : no_key;
    for (unsigned left = __ballot_sync(all_lanes, key >= least && key < worst); left != 0;
         left &= left - 1) {
      insert(__shfl_sync(all_lanes, key, __ffs(static_cast<int>(left)) - 1));
    }
    worst = __shfl_sync(all_lanes, mine, wanted - 1);
  }

  /// No point of the block has a smaller key. Its node is what rules out most of many equal points.
  __device__ Key bound_of(Index block) const {
    float distance = 0;
    for (Index axis = 0; axis < (Coordinates > 0 ? Coordinates : sorted.lows.rows); ++axis) {
      const float query = sorted.points(axis, place);
      const float closest =
          fminf(fmaxf(query, sorted.lows(axis, block)), sorted.highs(axis, block));
      distance = add_square(distance, query - closest);
    }
    return key_of(distance, sorted.lowest_nodes[block]);
  }

  __device__ void run() {
    const Index own = place / warp_size;
    const Index first = begin / warp_size;
    const Index blocks = divide_up(end, warp_size) - first;
    scan(own);
    // Starting beside the query, and wrapping around, lowers `worst` early.
    const Index start = max(own - first - 2, Index{0});
    const auto block_at = [&](Index i) {
      return first + (start + i < blocks ? start + i : start + i - blocks);
    };
    for (Index done = 0; done < blocks; done += warp_size) {
      const Index i = done + lane();
      const Key bound = i < blocks && block_at(i) != own ? bound_of(block_at(i)) : no_key;
      for (unsigned left = __ballot_sync(all_lanes, bound < worst); left != 0;
           left &= (left - 1) & __ballot_sync(all_lanes, bound < worst)) {
        scan(block_at(done + __ffs(static_cast<int>(left)) - 1));
      }
    }
  }
};

template <int Coordinates>
__global__ void __launch_bounds__(block_size, 3)
    find_nearest(SortedPoints sorted, Neighbours neighbours) {
  for (Index item = thread_index(); item < neighbours.nodes() * warp_size; item += thread_count()) {
    const Index place = item / warp_size;
    const Index graph = sorted.graph_at(place);
    const Node centre = neighbours.order[place];
    const View<Node> out = neighbours.others(centre);
    if (neighbours.with_self && item % warp_size == 0) neighbours.of(centre)[0] = centre;
    Key least = 0;
    for (Index found = 0; found < out.size; found += warp_size) {
      Search<Coordinates> search{sorted,
                                 neighbours.order,
                                 place,
                                 neighbours.graph_offsets[graph],
                                 neighbours.graph_offsets[graph + 1],
                                 static_cast<int>(min(out.size - found, Index{warp_size})),
                                 least};
      search.run();
      // Only NaN among the points can leave a lane without a key.
      const Node node = search.mine == no_key ? centre : static_cast<Node>(search.mine);
      if (search.lane() < search.wanted) out[found + search.lane()] = node;
      least = search.worst + 1;
    }
  }
}

}  // namespace

Index CudaBackend::knn_scratch_bytes(const BatchShape& shape, Index coordinates) {
  return Scratch::bytes_for<SortedPoints>(shape.nodes, coordinates);
}

void CudaBackend::knn(Matrix<const float> points, const Neighbours& neighbours, Scratch scratch) {
  const SortedPoints sorted(scratch, points.rows, points.columns);
  sorted.fill(queue_, points, neighbours);
  launch(queue_, "find_nearest", points.columns == 3 ? find_nearest<3> : find_nearest<0>,
         queue_.blocks_for(points.rows * warp_size), sorted, neighbours);
}

}  // namespace edgestep::cuda
