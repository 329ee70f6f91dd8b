// A task multiplies a tile of queries by a part of the table, a tile of rows at a time, and keeps a
// heap for each query. Nearly every score fails its heap's bar in a vectorised comparison. A
// few queries would leave most of a tile's lanes empty, so they take their vectors along the rows.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/gemm.h"
#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/embedding/best_rows.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace edgestep::HWY_NAMESPACE {

/// Lists the vectors of products in which a score is above its query's bar, without a branch, and
/// returns how many they are. An entry holds a row's byte, the byte of the vector's first query,
/// and a bit for each lane that passes.
Index find_contenders(Matrix<const float> products, const float* scales, const float* bars,
                      std::uint32_t* found) {
  Index count = 0;
  for (Index row = 0; row < products.rows; ++row) {
    const auto scale = hn::Set(Floats{}, scales[row]);
    for (Index first = 0; first < products.columns; first += lanes()) {
      const auto passes = hn::Gt(scale * load(&products(row, first)), load(bars + first));
      std::uint8_t bytes[8] = {};
      hn::StoreMaskBits(Floats{}, passes, bytes);
      const Index passed = bytes[0] | bytes[1] << 8;
      found[count] = static_cast<std::uint32_t>(row << 24 | first << 16 | passed);
      count += passed != 0 ? 1 : 0;
    }
  }
  return count;
}

/// out(q, i) = queries[q] · table[rows[places[i]]]. Memory bounds this, and gives most to several
/// streams that lie far apart and that fetch ahead across the ends of pages.
void multiply_rows(Matrix<const float> queries, const RowSearch& search, RowRange places,
                   Matrix<float> out) {
  constexpr Index streams = 4;
  const Matrix<const float> table = search.table;
  const Index ahead = divide_up(Index{512}, table.columns);
  const Index whole = table.columns - table.columns % lanes();
  const Index length = divide_up(places.count, streams);
  for (Index step = 0; step < length; ++step) {
    Index at[streams];
    const float* rows[streams];
    const float* later[streams];
    for (Index s = 0; s < streams; ++s) {
      at[s] = std::min(s * length + step, places.count - 1);
      rows[s] = table.row(search.rows[places.first + at[s]]);
      later[s] =
          table.row(search.rows[std::min(places.first + at[s] + ahead, search.rows.size - 1)]);
    }
    for (Index q = 0; q < queries.rows; ++q) {
      const float* const query = queries.row(q);
      hn::Vec<Floats> sums[streams];
      for (hn::Vec<Floats>& sum : sums) sum = hn::Zero(Floats{});
      for (Index column = 0; column < whole; column += lanes()) {
        HWY_UNROLL(4)
        for (Index s = 0; s < streams; ++s) {
          __builtin_prefetch(later[s] + column);
          sums[s] = hn::MulAdd(load(query + column), load(rows[s] + column), sums[s]);
        }
      }
      HWY_UNROLL(4)
      for (Index s = 0; s < streams; ++s) {
        float sum = sum_of(Floats{}, sums[s]);
        for (Index column = whole; column < table.columns; ++column)
          sum += query[column] * rows[s][column];
        out(q, at[s]) = sum;
      }
    }
  }
}

}  // namespace edgestep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgestep {

HWY_EXPORT(find_contenders);
HWY_EXPORT(multiply_rows);

namespace {

constexpr Index search_queries = 128;
constexpr Index search_rows = 256;
constexpr Index few_queries = 4;
/// Few queries would leave threads idle, so the table is then cut into parts too.
constexpr Index wanted_searches = 64;

struct SearchMemory {
  SearchMemory(Scratch& scratch, const SearchShape& shape)
      : tiles(divide_up(shape.queries, search_queries)),
        part_rows(part_rows_for(shape)),
        parts(divide_up(shape.table_rows, part_rows)),
        heap_size(std::min(shape.top, part_rows)),
        heaps(scratch.take<RankKey>(shape.queries, parts * heap_size)),
        floats(scratch.take<float>(workers_for(tiles * parts), floats_for(shape.columns))) {}

  /// Each part fills heaps of its own, which costs a tile as much as thousands of rows do.
  static Index part_rows_for(const SearchShape& shape) {
    const Index least = (shape.queries <= few_queries ? 16 : 128) * search_rows;
    const Index wanted = divide_up(wanted_searches, divide_up(shape.queries, search_queries));
    const Index rows = std::max(least, divide_up(shape.table_rows, wanted));
    return round_up(std::min(rows, shape.table_rows), search_rows);
  }

  /// How many floats a worker needs for its queries, rows and scores.
  static Index floats_for(Index columns) {
    return (search_queries + search_rows) * columns + search_rows * search_queries;
  }

  Index tiles;
  Index part_rows;
  Index parts;
  Index heap_size;
  Matrix<RankKey> heaps;  ///< a row for each query, with a heap for each part
  Matrix<float> floats;
};

/// Replaces the worst key of a heap. It always descends to a leaf, because the processor could not
/// foresee where an earlier end would be.
void replace_worst(View<RankKey> heap, RankKey key) {
  Index parent = 0;
  for (Index child = 1; child < heap.size; child = 2 * parent + 1) {
    child += heap[std::min(child + 1, heap.size - 1)] > heap[child] ? 1 : 0;
    const RankKey below = heap[child];
    heap[parent] = below > key ? below : key;
    key = below > key ? key : below;
    parent = child;
  }
  heap[parent] = key;
}

/// The best rows so far of a tile of queries. Each heap starts full of no_rank, with its worst on
/// top.
class Leaders {
 public:
  Leaders(const RowSearch& search, RowRange queries, Matrix<RankKey> heaps, float* floats)
      : search_(search),
        queries_(queries),
        heaps_(heaps),
        transposed_{floats, search.table.columns, round_up(queries.count, row_alignment)},
        gathered_{floats + search_queries * search.table.columns, search_rows,
                  search.table.columns},
        scores_{gathered_.row(search_rows), search_rows, transposed_.columns} {
    std::fill_n(transposed_.data, transposed_.size(), 0.0F);
    std::fill_n(bars_, search_queries, INFINITY);
    for (Index i = 0; i < queries.count; ++i) {
      for (Index column = 0; column < transposed_.rows; ++column)
        transposed_(column, i) = search.queries(queries[i], column);
      std::fill_n(heaps.row(i), heaps.columns, no_rank);
      bars_[i] = -INFINITY;
    }
  }

  /// Rows are offered in rising order, so a tie goes to the lower one.
  void offer_rows(Index begin, Index end) {
    const bool are_few = queries_.count <= few_queries;
    const Index step = are_few ? search_rows * search_queries / few_queries : search_rows;
    for (Index first = begin; first < end; first += step) {
      const RowRange places{first, std::min(step, end - first)};
      are_few ? offer_to_few(places) : offer_to_tile(places);
    }
  }

 private:
  void offer_to_few(RowRange places) {
    const Matrix<float> products{scores_.data, queries_.count, places.count};
    HWY_DYNAMIC_DISPATCH(multiply_rows)
    (search_.queries.with_rows(queries_), search_, places, products);
    for (Index query = 0; query < queries_.count; ++query) {
      for (Index i = 0; i < places.count; ++i) {
        const float score = search_.scales[places[i]] * products(query, i);
        if (score > bars_[query]) offer(query, score, places[i]);
      }
    }
  }

  void offer_to_tile(RowRange places) {
    const Matrix<float> scores = scores_.top(places.count);
    multiply_tile({rows_at(places), transposed_}, scores);
    // The bars rise quickly at first, so the first rows are tested a few at a time.
    for (Index first = 0; first < places.count;) {
      const Index count = std::min(std::max<Index>(4, offered_ / 4), places.count - first);
      offer_products(scores.with_rows({first, count}), places[first]);
      first += count;
      offered_ += count;
    }
  }

  void offer_products(Matrix<const float> products, Index first_place) {
    std::uint32_t found[search_rows * search_queries + 1];
    const float* const scales = &search_.scales[first_place];
    const Index count = HWY_DYNAMIC_DISPATCH(find_contenders)(products, scales, bars_, found);
    for (const std::uint32_t entry : View<std::uint32_t>{found, count}) {
      const Index row = entry >> 24;
      for (std::uint32_t passed = entry & 0xFFFF; passed != 0; passed &= passed - 1) {
        const Index query = (entry >> 16 & 0xFF) + std::countr_zero(passed);
        offer(query, scales[row] * products(row, query), first_place + row);
      }
    }
  }

  Matrix<const float> rows_at(RowRange places) const {
    const View<const Node> rows = search_.rows.part(places.first, places.count);
    if (rows[rows.size - 1] - rows[0] == rows.size - 1)
      return search_.table.with_rows({rows[0], rows.size});
    for (Index i = 0; i < rows.size; ++i) {
      const Node soon = search_.rows[std::min(places[i] + 16, search_.rows.size - 1)];
      for (Index column = 0; column < gathered_.columns + row_alignment; column += row_alignment)
        __builtin_prefetch(&search_.table(soon, column));
      std::copy_n(search_.table.row(rows[i]), gathered_.columns, gathered_.row(i));
    }
    return gathered_.top(rows.size);
  }

  void offer(Index query, float score, Index place) {
    const RankKey key = rank_key(score + 0.0F, place);  // The sum makes −0 tie with 0.
    const View<RankKey> heap{heaps_.row(query), heaps_.columns};
    if (key > heap[0] ||
        std::ranges::binary_search(search_.ruled_out[queries_[query]], search_.rows[place]))
      return;
    replace_worst(heap, key);
    if (heap[0] != no_rank) bars_[query] = score_in(heap[0]);
  }

  const RowSearch& search_;
  RowRange queries_;
  Matrix<RankKey> heaps_;
  Matrix<float> transposed_;  ///< the queries
  Matrix<float> gathered_;
  Matrix<float> scores_;
  Index offered_ = 0;           ///< the rows that the tile has seen
  float bars_[search_queries];  ///< what a score must exceed
};

}  // namespace

Index CpuBackend::best_rows_scratch_bytes(const SearchShape& shape) {
  // Fewer queries, or fewer rows, may be cut into more parts.
  const Index most_parts = std::min(wanted_searches, divide_up(shape.table_rows, 16 * search_rows));
  const Index heaps =
      std::min(shape.queries * most_parts, shape.queries + wanted_searches * search_queries);
  const Index keys =
      std::min(heaps * shape.top, shape.queries * 2 * (shape.table_rows + 16 * search_rows));
  const Index workers = workers_for(divide_up(shape.queries, search_queries) * most_parts);
  return keys * Index{sizeof(RankKey)} + 2 * Scratch::alignment +
         workers * SearchMemory::floats_for(shape.columns) * Index{sizeof(float)};
}

void CpuBackend::best_rows(const RowSearch& search, const Rankings& best, Scratch scratch) {
  const Index queries = search.queries.rows;
  const Index top = best.nodes.columns;
  if (queries == 0) return;
  const SearchMemory memory(scratch, {queries, search.rows.size, search.table.columns, top});
  parallel_workers(memory.tiles * memory.parts, [&](Index worker, Index task) {
    const Index part = task % memory.parts;
    const Index first = task / memory.parts * search_queries;
    const RowRange own{first, std::min(search_queries, queries - first)};
    const Index begin = part * memory.part_rows;
    const Index end = std::min(search.rows.size, begin + memory.part_rows);
    Leaders leaders(
        search, own,
        memory.heaps.with_rows(own).with_columns(part * memory.heap_size, memory.heap_size),
        memory.floats.row(worker));
    leaders.offer_rows(begin, end);
  });

  parallel_each(queries, search_queries, [&](Index query) {
    const View<RankKey> keys{memory.heaps.row(query), memory.heaps.columns};
    std::sort(keys.begin(), keys.end());
    for (Index rank = 0; rank < top; ++rank)
      write_rank(best, query, rank, rank < keys.size ? keys[rank] : no_rank, search.rows);
  });
}

}  // namespace edgestep
#endif
