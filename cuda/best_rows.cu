// cuBLAS multiplies a tile of queries by the whole table. A block for each query then turns its
// products into scores, in place, and selects among them.
#include "cuda_backend.cuh"
#include "select.cuh"

namespace edgestep::cuda {
namespace {

struct ProductTile {
  /// It takes about 256 MiB at most.
  ProductTile(Scratch& scratch, Index queries, Index table_rows)
      : products(scratch.take<float>(std::min(queries, divide_up(Index{1} << 26, table_rows)),
                                     table_rows)) {}

  Matrix<float> products;
};

__global__ void __launch_bounds__(block_size)
    select_rows(RowSearch search, Index first_query, Matrix<float> products, Rankings best) {
  const Index query = first_query + blockIdx.x;
  float* const scores = products.row(blockIdx.x);
  for (Index i = threadIdx.x; i < search.rows.size; i += block_size) {
    float& score = scores[search.rows[i]];
    score = search.scales[i] * score + search.biases[i];
  }
  __syncthreads();
  const SparseLists& adjustments = search.adjustments;
  const Index end = adjustments.offsets[query + 1];
  for (Index i = adjustments.offsets[query] + threadIdx.x; i < end; i += block_size)
    scores[search.rows[adjustments.columns[i]]] += adjustments.values[i];
  __syncthreads();

  select_in_order(
      search.rows.size, best.nodes.columns,
      [&](Index i) {
        const Node row = search.rows[i];
        return scores[row] > -INFINITY ? rank_key(scores[row], row) : no_rank;
      },
      [&](Index rank, RankKey key) { write_rank(best, query, rank, key); });
}

}  // namespace

Index CudaBackend::best_rows_scratch_bytes(const SearchShape& shape) {
  return Scratch::bytes_for<ProductTile>(shape.queries, shape.table_rows) +
         gemm_scratch_bytes(shape.queries, shape.table_rows, shape.columns);
}

void CudaBackend::best_rows(const RowSearch& search, const Rankings& best, Scratch scratch) {
  const Index queries = search.queries.rows;
  const ProductTile tile(scratch, queries, search.table.rows);
  for (Index first = 0; first < queries; first += tile.products.rows) {
    const Matrix<float> products = tile.products.top(std::min(tile.products.rows, queries - first));
    gemm({search.queries.with_rows({first, products.rows}), search.table, false, true}, products,
         scratch);
    launch(queue_, "select_rows", select_rows, products.rows, search, first, products, best);
  }
}

}  // namespace edgestep::cuda
