#include "embedding/evaluation/best_rows.h"

#include <algorithm>
#include <limits>

#include "backend/device.h"
#include "base/parallel.h"

namespace edgestep {
namespace {

constexpr Index tile_queries = 64;
constexpr Index tile_rows = 256;
/// Few queries would leave threads idle, so the table is then cut into parts too.
constexpr Index wanted_tasks = 64;
constexpr Index least_part = 16 * tile_rows;

/// A heap for each of some queries, with its worst row on top.
class Leaders {
 public:
  Leaders(Backend& cpu, const RowSearch& search, RowRange queries)
      : cpu_(cpu),
        search_(search),
        queries_(queries),
        heaps_(queries.count),
        bars_(queries.count, -std::numeric_limits<float>::infinity()),
        columns_(search.queries.columns * queries.count),
        scores_(tile_rows * queries.count),
        scratch_(cpu.gemm_scratch_bytes(tile_rows, queries.count, search.queries.columns)) {
    for (Index i = 0; i < std::ssize(columns_); ++i)
      columns_[i] = search.queries(queries[i % queries.count], i / queries.count);
  }

  void meet(RowRange rows) {
    const Matrix<float> scores = as_matrix(view_of(scores_), rows.count, queries_.count);
    cpu_.gemm({search_.table.with_rows(rows),
               as_matrix(view_of(columns_), search_.queries.columns, queries_.count)},
              scores, Scratch(view_of(scratch_)));
    for (Index i = 0; i < rows.count; ++i) {
      const float scale = search_.scales.empty() ? 1 : search_.scales[rows[i]];
      const float* row = scores.row(i);
      int any = 0;  // Without a branch, the loop is vectorised.
      for (Index query = 0; query < scores.columns; ++query)
        any |= static_cast<int>(scale * row[query] > bars_[query]);
      for (Index query = 0; any != 0 && query < scores.columns; ++query) {
        if (scale * row[query] > bars_[query])
          offer(query, {scale * row[query], static_cast<Node>(rows[i])});
      }
    }
  }

  std::vector<std::vector<ScoredRow>> take() { return std::move(heaps_); }

 private:
  void offer(Index query, ScoredRow row) {
    if (!search_.admits(queries_[query], row.row)) return;
    std::vector<ScoredRow>& heap = heaps_[query];
    if (std::ssize(heap) == search_.top) {
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    heap.push_back(row);
    std::push_heap(heap.begin(), heap.end());
    if (std::ssize(heap) == search_.top) bars_[query] = heap.front().score;
  }

  Backend& cpu_;
  const RowSearch& search_;
  RowRange queries_;
  std::vector<std::vector<ScoredRow>> heaps_;
  std::vector<float> bars_;     ///< what a score must exceed
  std::vector<float> columns_;  ///< the queries, transposed
  std::vector<float> scores_;
  std::vector<std::byte> scratch_;
};

}  // namespace

std::vector<std::vector<ScoredRow>> find_best_rows(const RowSearch& search) {
  const Index queries = search.queries.rows;
  const Index rows = search.table.rows;
  if (queries == 0) return {};
  const Index tiles = divide_up(queries, tile_queries);
  const Index part =
      round_up(std::max(least_part, divide_up(rows, divide_up(wanted_tasks, tiles))), tile_rows);
  const Index parts = divide_up(rows, part);

  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  std::vector<std::vector<std::vector<ScoredRow>>> found(tiles * parts);
  parallel_each(tiles * parts, 1, [&](Index task) {
    const Index first = task / parts * tile_queries;
    Leaders leaders(*cpu, search, {first, std::min(tile_queries, queries - first)});
    const Index end = std::min(rows, (task % parts + 1) * part);
    for (Index row = task % parts * part; row < end; row += tile_rows)
      leaders.meet({row, std::min(tile_rows, end - row)});
    found[task] = leaders.take();
  });

  std::vector<std::vector<ScoredRow>> best(queries);
  parallel_each(queries, tile_queries, [&](Index query) {
    for (Index i = 0; i < parts; ++i) {
      const std::vector<ScoredRow>& some =
          found[query / tile_queries * parts + i][query % tile_queries];
      best[query].insert(best[query].end(), some.begin(), some.end());
    }
    std::sort(best[query].begin(), best[query].end());
    best[query].resize(std::min(search.top, std::ssize(best[query])));
  });
  return best;
}

}  // namespace edgestep
