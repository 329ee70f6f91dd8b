#include "embedding/growth/alignment.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "backend/device.h"
#include "base/parallel.h"
#include "edgestep/error.h"

// OpenBLAS includes LAPACK, but not every package of it has the header.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dgesdd_(const char* job, const int* rows, const int* columns, double* matrix,
                        const int* stride, double* values, double* left, const int* left_stride,
                        double* right, const int* right_stride, double* work, const int* work_size,
                        int* integer_work, int* status, std::size_t job_length);

namespace edgestep {
namespace {

/// Replaces the square matrix U Σ Vᵀ by U Vᵀ, the orthogonal matrix that is nearest to it.
void make_orthogonal(Backend& cpu, Matrix<float> square, Scratch scratch) {
  const int size = static_cast<int>(square.rows);
  const int work_size = 4 * size * size + 7 * size;
  std::vector<double> matrix(square.data, square.data + square.size());
  std::vector<double> values(size);
  std::vector<double> left(matrix.size());
  std::vector<double> right(matrix.size());
  std::vector<double> work(work_size);
  std::vector<int> integer_work(8 * values.size());
  int status = 0;
  dgesdd_("A", &size, &size, matrix.data(), &size, values.data(), left.data(), &size, right.data(),
          &size, work.data(), &work_size, integer_work.data(), &status, 1);
  if (status != 0) {
    throw Error("LAPACK's dgesdd failed with the status " + std::to_string(status) +
                "; please report this as a bug");
  }
  // LAPACK reads and writes by columns, so its right factor is our left one.
  const std::vector<float> first(right.begin(), right.end());
  const std::vector<float> second(left.begin(), left.end());
  cpu.gemm({as_matrix(view_of(first), size, size), as_matrix(view_of(second), size, size)}, square,
           scratch);
}

Index filled_columns_of(Matrix<const float> table) {
  Index filled = 0;
  for (Index row = 0; row < table.rows; ++row) {
    for (Index column = filled; column < table.columns; ++column) {
      if (table(row, column) != 0) filled = column + 1;
    }
  }
  return filled;
}

/// |before − row| / |row|, which is infinite if only `row` is 0.
float gap_of(const float* row, const float* before, Index columns) {
  float length_square = 0;
  float gap_square = 0;
  for (Index i = 0; i < columns; ++i) {
    length_square += row[i] * row[i];
    gap_square += (before[i] - row[i]) * (before[i] - row[i]);
  }
  if (gap_square == 0) return 0;
  return length_square == 0 ? std::numeric_limits<float>::infinity()
                            : std::sqrt(gap_square / length_square);
}

}  // namespace

void rotate_onto(Matrix<const float> earlier, View<const Node> earlier_rows, Matrix<float> now,
                 Matrix<float> along) {
  const Index size = filled_columns_of(now);
  if (size == 0) return;
  const Index block_rows = std::min<Index>(now.rows, 8192);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  MemoryPlan plan;
  const Buffer<float> block = plan.reserve<float>("alignment", block_rows, size);
  const Buffer<float> rotation = plan.reserve<float>("alignment", size, size);
  const SharedScratch scratch =
      plan.reserve_scratch(std::max(cpu->gemm_scratch_bytes(size, size, std::max(size, block_rows)),
                                    cpu->gemm_scratch_bytes(block_rows, size, size)));
  plan.allocate(*cpu);
  const auto for_blocks = [&](Matrix<float> table, const auto& work) {
    for (Index first = 0; first < table.rows; first += block_rows) {
      const Index count = std::min(block_rows, table.rows - first);
      work(first, table.with_rows({first, count}).with_columns(0, size), block.matrix().top(count));
    }
  };

  // This is the orthogonal Procrustes problem, which the SVD of nowᵀ · earlier solves.
  for_blocks(now, [&](Index first, Matrix<float> rows, Matrix<float> before) {
    parallel_each(rows.rows, rows_per_task(size), [&](Index i) {
      const Node row = earlier_rows[first + i];
      row == no_node ? std::fill_n(before.row(i), size, 0.0F)
                     : std::copy_n(earlier.row(row), size, before.row(i));
    });
    cpu->gemm({.a = rows, .b = before, .transpose_a = true, .accumulate = first > 0},
              rotation.matrix(), scratch.get());
  });
  make_orthogonal(*cpu, rotation.matrix(), scratch.get());
  for (const Matrix<float> table : {now, along}) {
    for_blocks(table, [&](Index /*first*/, Matrix<float> rows, Matrix<float> turned) {
      cpu->gemm({rows, rotation.matrix()}, turned, scratch.get());
      cpu->copy(turned, rows);
    });
  }
}

float median_gap(Matrix<const float> earlier, View<const Node> earlier_rows,
                 Matrix<const float> now) {
  const Index columns = filled_columns_of(now);
  std::vector<float> gaps(now.rows, -1);
  parallel_each(now.rows, rows_per_task(columns), [&](Index node) {
    if (earlier_rows[node] != no_node)
      gaps[node] = gap_of(now.row(node), earlier.row(earlier_rows[node]), columns);
  });
  std::erase(gaps, -1.0F);
  if (gaps.empty()) return 0;
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

void pull_towards(Matrix<const float> earlier, View<const Node> earlier_rows, float reach,
                  Matrix<float> now) {
  const Index columns = filled_columns_of(now);
  parallel_each(now.rows, rows_per_task(columns), [&](Index node) {
    if (earlier_rows[node] == no_node) return;
    const float* const before = earlier.row(earlier_rows[node]);
    float* const row = now.row(node);
    const float gap = gap_of(row, before, columns);
    const float share = gap <= reach ? 1 : reach / gap;
    for (Index i = 0; i < columns; ++i) row[i] = (1 - share) * row[i] + share * before[i];
  });
}

}  // namespace edgestep
