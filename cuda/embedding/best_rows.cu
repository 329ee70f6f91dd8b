// cuBLAS multiplies a tile of queries by a tile of the table. A block turns one part of one query's
// products into scores, in place, and lists its best. A block for each query then merges those
// lists with the best of the earlier tiles. The fewer the queries, the more parts each has, so that
// one query fills the card as a thousand do.
#include "cuda_backend.cuh"
#include "embedding/select.cuh"
#include "ops/embedding/graph_steps.h"

namespace edgestep::cuda {
namespace {

constexpr Index blocks_per_multiprocessor = 8;
constexpr Index most_part_rows = Index{1} << 16;
constexpr Index least_part_rows = 512;
/// A part has at least this many rows for each row that it lists, or the merge would do all the
/// work.
constexpr Index rows_per_listed = 4;

/// The memory for any tile of a search that is no larger than the given shape.
struct TileMemory {
  TileMemory(Scratch& scratch, const SearchShape& shape, Index blocks) {
    const Index queries = std::min(shape.queries, blocks);
    const Index listed =
        std::min(blocks * shape.top, queries * (shape.table_rows / rows_per_listed + shape.top));
    products = scratch.take<float>(std::min(queries * shape.table_rows, blocks * most_part_rows));
    lists = scratch.take<RankKey>(listed + queries * shape.top);
  }

  View<float> products;
  View<RankKey> lists;
};

struct ProductTile {
  Index first_query;
  Index first_row;
  Index parts;
  Matrix<float> products;  ///< [queries, rows]
  Matrix<RankKey> lists;  ///< [queries, (parts + 1) × top]: each part's best, then the earlier best
};

/// How many of the rising `values` are below `limit`.
__device__ Index count_below(View<const Node> values, Index limit) {
  return count_at_most(values.data, values.size, static_cast<Node>(limit - 1));
}

__global__ void __launch_bounds__(block_size)
    select_in_parts(RowSearch search, ProductTile tile, Index top) {
  const Index query = blockIdx.x / tile.parts;
  const Index part = blockIdx.x % tile.parts;
  const Index first_row = tile.first_row + part * tile.products.columns / tile.parts;
  const Index end_row = tile.first_row + (part + 1) * tile.products.columns / tile.parts;
  const Index begin = count_below(search.rows, first_row);
  const Index end = count_below(search.rows, end_row);
  const auto score_of = [&](Node row) -> float& {
    return tile.products(query, row - tile.first_row);
  };

  for (Index place = begin + threadIdx.x; place < end; place += block_size)
    score_of(search.rows[place]) *= search.scales[place];
  __syncthreads();
  const View<const Node> ruled_out = search.ruled_out[tile.first_query + query];
  for (Index i = count_below(ruled_out, first_row) + threadIdx.x;
       i < ruled_out.size && ruled_out[i] < end_row; i += block_size)
    score_of(ruled_out[i]) = -INFINITY;
  __syncthreads();

  select_in_order(
      end - begin, top,
      [&](Index i) {
        const Node row = search.rows[begin + i];
        const float score = score_of(row) + 0.0F;  // The sum makes −0 tie with 0.
        return score > -INFINITY ? rank_key(score, row) : no_rank;
      },
      [&](Index rank, RankKey key) { tile.lists(query, part * top + rank) = key; });
}

__global__ void __launch_bounds__(block_size) merge_parts(ProductTile tile, Rankings best) {
  const Index query = tile.first_query + blockIdx.x;
  const Index top = best.nodes.columns;
  RankKey* const lists = tile.lists.row(blockIdx.x);
  for (Index rank = threadIdx.x; rank < top; rank += block_size) {
    const Node row = tile.first_row == 0 ? no_node : best.nodes(query, rank);
    lists[tile.parts * top + rank] =
        row == no_node ? no_rank : rank_key(best.scores(query, rank), row);
  }
  __syncthreads();
  select_in_order(
      tile.lists.columns, top, [&](Index i) { return lists[i]; },
      [&](Index rank, RankKey key) { write_rank(best, query, rank, key); });
}

}  // namespace

Index CudaBackend::best_rows_scratch_bytes(const SearchShape& shape) {
  const Index blocks = blocks_per_multiprocessor * properties_.multiProcessorCount;
  return Scratch::bytes_for<TileMemory>(shape, blocks) +
         gemm_scratch_bytes(shape.queries, shape.table_rows, shape.columns);
}

void CudaBackend::best_rows(const RowSearch& search, const Rankings& best, Scratch scratch) {
  const Index blocks = blocks_per_multiprocessor * properties_.multiProcessorCount;
  const Matrix<const float>& table = search.table;
  const Index top = best.nodes.columns;
  const TileMemory memory(scratch, {search.queries.rows, table.rows, table.columns, top}, blocks);
  for (Index first_query = 0; first_query < search.queries.rows; first_query += blocks) {
    const Index queries = std::min(blocks, search.queries.rows - first_query);
    const Index most_parts = blocks / queries;
    for (Index first_row = 0; first_row < table.rows; first_row += most_parts * most_part_rows) {
      const Index rows = std::min(most_parts * most_part_rows, table.rows - first_row);
      const Index parts =
          std::min(most_parts, divide_up(rows, std::max(least_part_rows, rows_per_listed * top)));
      const ProductTile tile{first_query, first_row, parts,
                             as_matrix(memory.products, queries, rows),
                             as_matrix(memory.lists, queries, (parts + 1) * top)};
      gemm({search.queries.with_rows({first_query, queries}), table.with_rows({first_row, rows}),
            false, true},
           tile.products, scratch);
      launch(queue_, "select_in_parts", select_in_parts, queries * parts, search, tile, top);
      launch(queue_, "merge_parts", merge_parts, queries, tile, best);
    }
  }
}

}  // namespace edgestep::cuda
