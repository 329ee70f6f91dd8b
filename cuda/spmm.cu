// out[row] = Σ value · dense[column] over the row's entries: each row is a segment of sum_segments.
#include "cuda_backend.cuh"
#include "sum_segments.cuh"

namespace edgestep::cuda {
namespace {

struct SparseRows {
  static constexpr bool writes_empty = true;

  SparseMatrix sparse;

  __device__ Index begin(Index row) const { return sparse.offsets[row]; }
  __device__ bool same_segment(Index a, Index b) const { return sparse.rows[a] == sparse.rows[b]; }
  __device__ WeightedRow operator[](Index i) const { return {sparse.columns[i], sparse.values[i]}; }
};

struct SpanSums {
  SpanSums(Scratch& scratch, Index entries, Index columns)
      : sums(take_span_sums(scratch, entries, columns)) {}

  Matrix<float> sums;
};

}  // namespace

Index CudaBackend::spmm_scratch_bytes(Index /*size*/, Index entries, Index columns) {
  return Scratch::bytes_for<SpanSums>(entries, columns);
}

void CudaBackend::spmm(const SparseMatrix& sparse, Matrix<const float> dense, Matrix<float> out,
                       Scratch scratch) {
  const SpanSums spans(scratch, sparse.values.size, dense.columns);
  if (fit_wide_packs(dense, spans.sums, out)) {
    sum_segments<wide>(queue_, SparseRows{sparse}, dense, spans.sums, out);
  } else {
    sum_segments<1>(queue_, SparseRows{sparse}, dense, spans.sums, out);
  }
}

}  // namespace edgestep::cuda
