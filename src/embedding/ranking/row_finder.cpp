#include "embedding/ranking/row_finder.h"

#include <algorithm>
#include <utility>

namespace edgestep {

RowFinder::RowFinder(Backend& backend, MemoryPlan& plan, const SearchShape& shape,
                     Index usual_ruled_out)
    : backend_(backend),
      capacity_(shape.table_rows + shape.queries * std::min(usual_ruled_out, shape.table_rows)),
      values_(backend, plan, "embeddings", shape.table_rows * shape.columns),
      queries_(backend, plan, "rankings", shape.queries * shape.columns),
      rows_(backend, plan, "rankings", shape.table_rows),
      scales_(backend, plan, "rankings", shape.table_rows),
      offsets_(backend, plan, "rankings", shape.queries + 1),
      ruled_out_(backend, plan, "rankings", capacity_),
      best_rows_(plan.reserve<Node>("rankings", shape.queries, shape.top)),
      best_scores_(plan.reserve<float>("rankings", shape.queries, shape.top)),
      scratch_(plan.reserve_scratch(backend.best_rows_scratch_bytes(shape))) {
  // The table and the choices, and then the rows ruled out and the results, which each exist twice.
  plan.count_on_host(shape.table_rows * (shape.columns + 3) * Index{sizeof(float)} +
                     2 * (capacity_ + shape.queries * shape.top) * Index{sizeof(ScoredRow)});
}

void RowFinder::start(Matrix<const float> table, Index first_row) {
  first_row_ = first_row;
  shown_.table = as_matrix(values_.show({table.data, table.size()}), table.rows, table.columns);
}

void RowFinder::choose(RowChoice choice) {
  choice_ = std::move(choice);
  shown_.rows = rows_.show(choice_.rows);
  shown_.scales = scales_.show(choice_.scales);
}

void RowFinder::search(const RowSearch& search, BestRows& found) {
  const Index queries = search.queries.rows;
  const Rankings best = Rankings{best_rows_.matrix(), best_scores_.matrix()}.top(queries);
  backend_.best_rows(search, best, scratch_.get());

  const Index top = best.nodes.columns;
  std::vector<Node> rows(queries * top);
  std::vector<float> scores(queries * top);
  backend_.download(best.nodes, as_matrix(view_of(rows), queries, top));
  backend_.download<float>(best.scores, as_matrix(view_of(scores), queries, top));
  for (Index first = 0; first < queries * top; first += top) {
    std::vector<ScoredRow>& ranking = found.emplace_back();
    for (Index i = first; i < first + top && rows[i] != no_node; ++i)
      ranking.push_back({scores[i], static_cast<Node>(first_row_ + rows[i])});
  }
}

BestRows RowFinder::find(Matrix<const float> queries, const NodeLists& ruled_out) {
  if (choice_.rows.empty()) return BestRows(queries.rows);
  queries = as_matrix(queries_.show({queries.data, queries.size()}), queries.rows, queries.columns);
  BestRows found;
  for (Index first = 0, end = 0; first < queries.rows; first = end) {
    std::vector<Index> offsets{0};
    std::vector<Node> rows;
    for (; end < queries.rows; ++end) {
      const View<const Node> all = ruled_out.nodes_of(end);
      const Node* row = std::ranges::lower_bound(all, first_row_);
      const Node* const last = std::ranges::lower_bound(all, first_row_ + shown_.table.rows);
      if (std::ssize(rows) + (last - row) > capacity_) break;
      for (; row != last; ++row) rows.push_back(static_cast<Node>(*row - first_row_));
      offsets.push_back(std::ssize(rows));
    }
    search({queries.with_rows({first, end - first}),
            shown_.table,
            shown_.rows,
            shown_.scales,
            {offsets_.show(offsets), ruled_out_.show(rows)}},
           found);
  }
  return found;
}

}  // namespace edgestep
