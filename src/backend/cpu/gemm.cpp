// Dense products, as single-threaded BLAS calls on tiles that oneTBB spreads over the cores. A BLAS
// result depends on a row's place in its tile, so the tiles depend on the shapes alone.
#include "backend/cpu/gemm.h"

#include <cblas.h>

#include <mutex>

#include "backend/cpu/bfloat16_gemm.h"
#include "backend/cpu/blas_threads.h"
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
  return std::max(least_depth,
                  rows > tile_rows ? depth : round_up(divide_up(depth, most_parts), row_alignment));
}

}  // namespace

void multiply_tile(const Product& product, Mixed out) {
  if (product.a.is_bfloat16()) return multiply_bfloat16(product, out);
  if (multiply_with_wide_vectors(product, out.as<float>())) return;
  const auto blas = [](Index value) { return static_cast<blasint>(value); };
  cblas_sgemm(CblasRowMajor, product.transpose_a ? CblasTrans : CblasNoTrans,
              product.transpose_b ? CblasTrans : CblasNoTrans, blas(out.rows), blas(out.columns),
              blas(product.depth()), 1, product.a.as<float>().data, blas(product.a.stride),
              product.b.as<float>().data, blas(product.b.stride), product.accumulate ? 1 : 0,
              out.as<float>().data, blas(out.stride));
}

void CpuBackend::prepare_blas() {
  // The serial build returns wrong products when two threads call it, and the OpenMP build would
  // start threads of its own inside ours.
  if (openblas_get_parallel() != OPENBLAS_THREAD) {
    throw Error(
        "the OpenBLAS in use is not its pthread build, the only one that edgestep's threads can "
        "share; on Debian or Ubuntu, install libopenblas0-pthread");
  }
  stop_blas_threads();
}

void stop_blas_threads() {
  static std::mutex setting;
  const std::scoped_lock lock(setting);
  if (openblas_get_num_threads() == 1) return;
  openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

Index CpuBackend::gemm_scratch_bytes(Index rows, Index columns, Index depth) {
  const Index parts = std::min(most_parts, divide_up(depth, least_depth));
  const Index floats = parts > 1 ? parts * std::min(rows, tile_rows) * columns : 0;
  return round_up(floats * Index{sizeof(float)}, Scratch::alignment);
}

void CpuBackend::gemm(const Product& product, Mixed out, Scratch scratch) {
  product.check(out);
  if (settle_if_empty(product, out)) return;
  const Index depth = depth_per_part(out.rows, product.depth());
  if (product.depth() <= depth) {
    // Each task packs all of b, so it takes more rows in order to repay that work.
    const Index task_rows = product.transpose_a ? tile_rows : 2 * tile_rows;
    parallel_blocks(out.rows, task_rows, [&](Index begin, Index end) {
      multiply_tile(product.for_rows({begin, end - begin}), out.with_rows({begin, end - begin}));
    });
    return;
  }

  const Matrix<float> sums = scratch.take<float>(divide_up(product.depth(), depth), out.size());
  parallel_blocks(product.depth(), depth, [&](Index begin, Index end) {
    multiply_tile(product.for_depth({begin, end - begin}),
                  Matrix<float>{sums.row(begin / depth), out.rows, out.columns});
  });
  parallel_each(out.rows, 16, [&](Index row) {
    float* total = sums.row(0) + row * out.columns;
    for (Index part = 1; part < sums.rows; ++part) {
      const float* sum = sums.row(part) + row * out.columns;
      for (Index column = 0; column < out.columns; ++column) total[column] += sum[column];
    }
    out.visit([&]<class T>(Matrix<T> to) {
      for (Index i = 0; i < to.columns; ++i)
        to(row, i) = T(product.accumulate ? total[i] + to(row, i) : total[i]);
    });
  });
}

}  // namespace edgestep
