// The two sums for each channel that batch norm needs, in double. A block takes row_alignment
// columns of one strip of rows; a second kernel adds the strips in order.
#include "cuda_backend.cuh"
#include "pack.cuh"

namespace edgestep::cuda {
namespace {

using Wide = Pack<wide>;
using Sums = double[2][wide];

constexpr int packs_per_tile = row_alignment / wide;
constexpr int rows_at_once = block_size / packs_per_tile;

struct Products {
  Matrix<const float> a;
  Matrix<const float> b;

  __device__ void add(Index row, Index column, Sums& sums) const {
    const Wide first = Wide::load(&a(row, column));
    const Wide second = Wide::load(&b(row, column));
    for (int i = 0; i < wide; ++i) {
      sums[0][i] += first[i];
      sums[1][i] += double{first[i]} * second[i];
    }
  }
};

/// With d = relative[j] − relative[i], which is centred already and so is summed in float:
/// Σz = degree · own + Σd, and Σz² = own · (Σz + Σd) + Σd².
struct MessageMoments {
  Neighbours neighbours;
  Messages messages;

  __device__ void add(Index place, Index column, Sums& sums) const {
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    const Wide middle = Wide::load(&messages.relative(centre, column));
    Wide differences{};
    Wide squares{};
    for (const Node source : sources) {
      const Wide difference = Wide::load(&messages.relative(source, column)) - middle;
      differences.add(1, difference);
      squares.add(difference, difference);
    }
    const Wide own = Wide::load(&messages.own(centre, column));
    for (int i = 0; i < wide; ++i) {
      const double plain = static_cast<double>(sources.size) * own[i] + differences[i];
      sums[0][i] += plain;
      sums[1][i] += own[i] * (plain + differences[i]) + squares[i];
    }
  }
};

/// `partial` has two rows for each strip.
template <class Terms>
__global__ void __launch_bounds__(block_size)
    sum_strips(Terms terms, Index rows, Index strip, Matrix<double> partial) {
  // A spare column puts the lanes' rows in different banks.
  __shared__ double by_lane[rows_at_once][2 * row_alignment + 1];
  const Index tiles = partial.columns / row_alignment;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread / packs_per_tile;
  const int pack = thread % packs_per_tile * wide;
  for (Index task = blockIdx.x; task < partial.rows / 2 * tiles; task += gridDim.x) {
    const Index number = task / tiles;
    const Index first_column = task % tiles * row_alignment;
    Sums sums{};
    const Index end = min((number + 1) * strip, rows);
    for (Index row = number * strip + lane; row < end; row += rows_at_once) {
      terms.add(row, first_column + pack, sums);
    }
    for (int which = 0; which < 2; ++which) {
      for (int i = 0; i < wide; ++i)
        by_lane[lane][which * row_alignment + pack + i] = sums[which][i];
    }
    __syncthreads();

    if (thread < 2 * row_alignment) {
      const Index which = thread / row_alignment;
      const Index column = thread % row_alignment;
      double total = 0;
      for (const auto& of_lane : by_lane) total += of_lane[thread];
      partial(2 * number + which, first_column + column) = total;
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(block_size)
    add_strips(Matrix<const double> partial, Matrix<double> sums) {
  for (Index item = thread_index(); item < sums.size(); item += thread_count()) {
    const Index which = item / sums.columns;
    const Index column = item % sums.columns;
    double total = sums(which, column);
    for (Index row = which; row < partial.rows; row += 2) total += partial(row, column);
    sums(which, column) = total;
  }
}

template <class Terms>
void add_sums(const Queue& queue, const Terms& terms, Index rows, Matrix<double> sums,
              Scratch scratch) {
  const Index strip = std::max<Index>(block_size, divide_up(rows, NormOperations::most_strips));
  const Index strips = divide_up(rows, strip);
  const Matrix<double> partial = scratch.take<double>(2 * strips, sums.columns);
  launch(queue, "sum_strips", sum_strips<Terms>,
         std::min(queue.most_blocks, strips * sums.columns / row_alignment), terms, rows, strip,
         partial);
  launch(queue, "add_strips", add_strips, queue.blocks_for(sums.size()), partial, sums);
}

}  // namespace

void CudaBackend::add_products(Matrix<const float> a, Matrix<const float> b, Matrix<double> sums,
                               Scratch scratch) {
  add_sums(queue_, Products{a, b}, a.rows, sums, scratch);
}

void CudaBackend::add_message_moments(const Neighbours& neighbours, const Messages& messages,
                                      Matrix<double> sums, Scratch scratch) {
  add_sums(queue_, MessageMoments{neighbours, messages}, neighbours.nodes(), sums, scratch);
}

}  // namespace edgestep::cuda
