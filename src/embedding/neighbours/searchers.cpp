#include "embedding/neighbours/searchers.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"

namespace edgestep {

void FoundRows::take(const FoundRows& some, View<const Node> queries) {
  for (Index i = 0; i < queries.size; ++i) {
    std::ranges::copy(some.rows_of(i), &rows[queries[i] * top]);
    std::ranges::copy(some.scores_of(i), &scores[queries[i] * top]);
  }
}

Searcher::Searcher(Backend& backend, MemoryPlan& plan, const LookupShape& shape)
    : backend_(backend),
      batch_(std::clamp<Index>((1 << 18) / shape.top, 16, 2048)),
      // The CPU's tiles stay in its cache, and a GPU's are worth a wait.
      tile_rows_(backend.is_host() ? 1024 : std::min<Index>(1 << 16, round_up(shape.rows, 64))),
      // A GPU multiplies by every row from the first chosen one to the last, and the CPU collects
      // them again for each tile of queries. Both therefore get a copy of the chosen rows, unless
      // those are so many that a GPU would gain no time, or the CPU's cache could not hold them.
      most_gathered_(backend.is_host() ? std::min(shape.rows / 8, (1 << 21) / shape.columns)
                                       : shape.rows / 8),
      queries_(backend, plan, "neighbours", batch_ * (shape.columns + 1)),
      gathered_(backend, plan, "neighbours", most_gathered_ * (shape.columns + 1)),
      rows_(backend, plan, "neighbours", shape.rows),
      scales_(backend, plan, "neighbours", shape.rows),
      offsets_(backend, plan, "neighbours", batch_ + 1),
      ruled_out_(backend, plan, "neighbours", shape.ruled_out),
      best_places_(plan.reserve<Node>("neighbours", batch_ * shape.top)),
      best_scores_(plan.reserve<float>("neighbours", batch_ * shape.top)),
      products_(plan.reserve<float>("neighbours", most_centres * tile_rows_)),
      scratch_(plan.reserve_scratch(std::max(
          backend.best_rows_scratch_bytes({batch_, shape.rows, shape.columns + 1, shape.top}),
          backend.gemm_scratch_bytes(most_centres, tile_rows_, shape.columns)))) {
  const Index floats =
      (batch_ + most_gathered_) * (shape.columns + 1) + most_centres * tile_rows_ + shape.rows;
  plan.count_on_host(floats * Index{sizeof(float)});
}

RowSearch Searcher::show_rows(const RowLookup& lookup) {
  const View<const Node> rows = lookup.rows;
  const View<const float> scales = scales_.show(view_of(ones_).part(0, rows.size));
  if (!gathers(lookup)) return {{}, lookup.table.on_device(), rows_.show(rows), scales};
  const Matrix<const float> table = lookup.table.on_host();
  const Index floats = rows.size * table.columns;
  if (std::ssize(host_gathered_) < floats) host_gathered_.resize(floats);
  parallel_each(rows.size, rows_per_task(table.columns), [&](Index i) {
    const float* const soon = table.row(rows[std::min(i + 16, rows.size - 1)]);
    for (Index column = 0; column < table.columns; column += row_alignment)
      __builtin_prefetch(soon + column);
    std::copy_n(table.row(rows[i]), table.columns, &host_gathered_[i * table.columns]);
  });
  return {
      {},
      as_matrix(gathered_.show(view_of(host_gathered_).part(0, floats)), rows.size, table.columns),
      rows_.show(lookup.table.all_rows().part(0, rows.size)),
      scales};
}

RowLists Searcher::show_ruled_out(const RowLookup& lookup, View<const Node> queries) {
  host_offsets_.assign(queries.size + 1, 0);
  host_ruled_out_.clear();
  for (Index i = 0; lookup.ruled_out != nullptr && i < queries.size; ++i) {
    for (const Node row : lookup.ruled_out->of(queries[i])) {
      if (!gathers(lookup)) {
        host_ruled_out_.push_back(row);
      } else if (const Node* const found = std::ranges::lower_bound(lookup.rows, row);
                 found != lookup.rows.end() && *found == row) {
        host_ruled_out_.push_back(static_cast<Node>(found - lookup.rows.begin()));
      }
    }
    host_offsets_[i + 1] = std::ssize(host_ruled_out_);
  }
  return {offsets_.show(host_offsets_), ruled_out_.show(host_ruled_out_)};
}

FoundRows Searcher::find(const RowLookup& lookup) {
  FoundRows found(lookup.queries.size, lookup.top);
  if (lookup.rows.empty()) return found;
  if (std::ssize(ones_) < lookup.rows.size) ones_.resize(lookup.rows.size, 1);
  RowSearch search = show_rows(lookup);
  const Index columns = search.table.columns;
  for (Index first = 0; first < lookup.queries.size; first += batch_) {
    heartbeat();
    const Index count = std::min(batch_, lookup.queries.size - first);
    const View<const Node> queries = lookup.queries.part(first, count);
    host_queries_.resize(count * columns);
    for (Index i = 0; i < count; ++i) lookup.vectors.lift(queries[i], &host_queries_[i * columns]);
    search.queries = as_matrix(queries_.show(host_queries_), count, columns);
    search.ruled_out = show_ruled_out(lookup, queries);
    const View<Node> places = best_places_.view().part(0, count * found.top);
    const View<float> scores = best_scores_.view().part(0, count * found.top);
    backend_.best_rows(search,
                       {as_matrix(places, count, found.top), as_matrix(scores, count, found.top)},
                       scratch_.get());
    backend_.download(places, &found.rows[first * found.top]);
    backend_.download(scores, &found.scores[first * found.top]);
  }
  if (!gathers(lookup)) return found;
  for (Node& row : found.rows) row = row == no_node ? no_node : lookup.rows[row];
  return found;
}

void Searcher::multiply(Matrix<const float> centres, const SearchTable& table,
                        const TileVisitor& visit) {
  const Index columns = centres.columns - 1;
  const Matrix<const float> all = table.on_device().with_columns(0, columns);
  host_products_.resize(most_centres * tile_rows_);
  for (Index first = 0; first < all.rows; first += tile_rows_) {
    heartbeat();
    const RowRange rows{first, std::min(tile_rows_, all.rows - first)};
    const View<float> products = products_.view().part(0, centres.rows * rows.count);
    backend_.gemm(
        {.a = centres.with_columns(0, columns), .b = all.with_rows(rows), .transpose_b = true},
        as_matrix(products, centres.rows, rows.count), scratch_.get());
    if (!backend_.is_host()) backend_.download(products, host_products_.data());
    visit(rows,
          {backend_.is_host() ? products.data : host_products_.data(), centres.rows, rows.count});
  }
}

Searchers::Searchers(Backend& backend, MemoryPlan& plan, const LookupShape& shape) {
  // Each lookup has memory for all the threads, and keeps a few of them busy.
  constexpr Index most_searchers = 16;
  const Index count = std::min(most_searchers, backend.grain().workers);
  searchers_.reserve(count);
  for (Index i = 0; i < count; ++i) {
    if (i > 0) plan.separate_scratch();
    searchers_.emplace_back(backend, plan, shape);
  }
}

void Searchers::share_out(Index tasks, const std::function<void(Searcher&, Index)>& work) {
  std::atomic<Index> next = 0;
  parallel_workers(std::min(tasks, std::ssize(searchers_)), [&](Index /*worker*/, Index own) {
    // A thread that waits within its own task must not take up another searcher's whole loop.
    tbb::this_task_arena::isolate([&] {
      try {
        for (Index task = next++; task < tasks; task = next++) work(searchers_[own], task);
      } catch (...) {
        next = tasks;
        throw;
      }
    });
  });
}

FoundRows Searchers::find(const RowLookup& lookup) {
  FoundRows found(lookup.queries.size, lookup.top);
  const Index batch = searchers_.front().batch();
  share_out(divide_up(lookup.queries.size, batch), [&](Searcher& searcher, Index task) {
    const Index first = task * batch;
    RowLookup part = lookup;
    part.queries = lookup.queries.part(first, std::min(batch, lookup.queries.size - first));
    const FoundRows some = searcher.find(part);
    std::ranges::copy(some.rows, &found.rows[first * found.top]);
    std::ranges::copy(some.scores, &found.scores[first * found.top]);
  });
  return found;
}

}  // namespace edgestep
