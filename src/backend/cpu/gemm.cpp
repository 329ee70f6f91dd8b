// Dense products, as single-threaded BLAS calls on tiles that oneTBB spreads over the cores. A BLAS
// result depends on a row's place in its tile, so the tiles depend on the shapes alone.
#include "backend/cpu/gemm.h"

#include <cblas.h>

#include <mutex>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/wide_gemm.h"
#include "base/parallel.h"

// OpenBLAS exports this, for use before a fork, but its header leaves it out.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak)) int blas_thread_shutdown_();

namespace edgestep {
namespace {

constexpr Index tile_rows = 256;

constexpr Index least_depth = 512;
constexpr Index most_parts = 64;

/// A product with few rows and a long inner dimension is cut along that dimension instead.
Index depth_per_part(Index rows, Index depth) {
  return std::max(least_depth, rows > tile_rows ? depth : divide_up(depth, most_parts));
}

Matrix<const float> cut(Matrix<const float> matrix, bool by_columns, Index begin, Index end) {
  return by_columns ? matrix.with_columns(begin, end - begin)
                    : matrix.with_rows({begin, end - begin});
}

}  // namespace

void multiply_tile(const Product& product, Matrix<float> out) {
  if (multiply_with_wide_vectors(product, out)) return;
  const auto blas = [](Index value) { return static_cast<blasint>(value); };
  cblas_sgemm(CblasRowMajor, product.transpose_a ? CblasTrans : CblasNoTrans,
              product.transpose_b ? CblasTrans : CblasNoTrans, blas(out.rows), blas(out.columns),
              blas(product.depth()), 1, product.a.data, blas(product.a.stride), product.b.data,
              blas(product.b.stride), product.accumulate ? 1 : 0, out.data, blas(out.stride));
}

void CpuBackend::prepare_blas() {
  // The serial build returns wrong products when two threads call it, and the OpenMP build would
  // start threads of its own inside ours.
  if (openblas_get_parallel() != OPENBLAS_THREAD) {
    throw Error(
        "the OpenBLAS in use is not its pthread build, the only one that edgestep's threads can "
        "share; on Debian or Ubuntu, install libopenblas0-pthread");
  }
  static std::mutex setting;
  const std::scoped_lock lock(setting);
  if (openblas_get_num_threads() == 1) return;
  openblas_set_num_threads(1);
  // Its idle threads would otherwise spin on every core for the first tenth of a second.
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

Index CpuBackend::gemm_scratch_bytes(Index rows, Index columns, Index depth) {
  const Index parts = std::min(most_parts, divide_up(depth, least_depth));
  const Index floats = parts > 1 ? parts * std::min(rows, tile_rows) * columns : 0;
  return round_up(floats * Index{sizeof(float)}, Scratch::alignment);
}

void CpuBackend::gemm(const Product& product, Matrix<float> out, Scratch scratch) {
  product.check(out);
  if (settle_if_empty(product, out)) return;
  const Index depth = depth_per_part(out.rows, product.depth());
  if (product.depth() <= depth) {
    parallel_blocks(out.rows, tile_rows, [&](Index begin, Index end) {
      Product tile = product;
      tile.a = cut(product.a, product.transpose_a, begin, end);
      multiply_tile(tile, out.with_rows({begin, end - begin}));
    });
    return;
  }

  const Matrix<float> sums = scratch.take<float>(divide_up(product.depth(), depth), out.size());
  parallel_blocks(product.depth(), depth, [&](Index begin, Index end) {
    multiply_tile(
        {cut(product.a, !product.transpose_a, begin, end),
         cut(product.b, product.transpose_b, begin, end), product.transpose_a, product.transpose_b},
        {sums.row(begin / depth), out.rows, out.columns});
  });
  parallel_each(out.rows, 16, [&](Index row) {
    float* total = out.row(row);
    if (!product.accumulate) std::fill_n(total, out.columns, 0.0F);
    for (Index part = 0; part < sums.rows; ++part) {
      const float* sum = sums.row(part) + row * out.columns;
      for (Index column = 0; column < out.columns; ++column) total[column] += sum[column];
    }
  });
}

}  // namespace edgestep
