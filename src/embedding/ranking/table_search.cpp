#include "embedding/ranking/table_search.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace edgestep {
namespace {

/// A source has about this many edges, which rule their targets out.
constexpr Index usual_known_edges = 64;

/// `later` has higher rows, and so loses a tie, as it would in one search.
void merge_rankings(std::vector<ScoredRow>& best, const std::vector<ScoredRow>& later, Index top) {
  const auto middle = best.insert(best.end(), later.begin(), later.end());
  std::ranges::inplace_merge(best, middle, std::greater(), &ScoredRow::score);
  best.resize(std::min(top, std::ssize(best)));
}

}  // namespace

std::vector<Node> rows_to_rank(const Graph& graph, RankBy by, const Among& among, std::uint8_t side,
                               RowRange block) {
  std::vector<Node> rows;
  for (Node row = 0; row < block.count; ++row) {
    const Index node = block[row];
    if (!among.empty() && !among[node]) continue;
    if (graph.sides.empty() || (graph.sides[node] == side) == (by == RankBy::cosine))
      rows.push_back(row);
  }
  return rows;
}

TableSearch::TableSearch(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
                         const RankingTask& task)
    : graph_(graph),
      by_(task.by),
      top_(task.top),
      block_rows_(std::min(task.block_rows, graph.nodes)),
      finder_(backend, plan, {task.sources, block_rows_, dimension, std::min(top_, block_rows_)},
              usual_known_edges) {}

void TableSearch::start(const LinkModel& model, const Among& among) {
  model_ = &model;
  among_ = &among;
  chosen_side_.reset();
}

void TableSearch::show_block(Index first) {
  if (block_.count > 0 && block_.first == first) return;
  block_ = {first, std::min(block_rows_, graph_.nodes - first)};
  chosen_side_.reset();
  const Matrix<const float> rows = model_->rows(NodeTable::embeddings, block_, block_buffer_);
  finder_.start(rows, first);
  if (!model_->goes_by_cosine(by_)) return;
  inverse_lengths_.resize(rows.rows);
  parallel_each(rows.rows, rows_per_task(rows.columns),
                [&](Index i) { inverse_lengths_[i] = inverse_length(rows.row(i), rows.columns); });
}

void TableSearch::choose_for(std::uint8_t side) {
  if (chosen_side_ == side) return;
  RowChoice choice{rows_to_rank(graph_, by_, *among_, side, block_)};
  for (const Node row : choice.rows)
    choice.scales.push_back(inverse_lengths_.empty() ? 1 : inverse_lengths_[row]);
  finder_.choose(std::move(choice));
  chosen_side_ = side;
}

BestRows TableSearch::rank(const Sources& sources, View<const Node> which) {
  const Matrix<const float> all_queries = sources.query_matrix();
  BestRows best(which.size);
  for (std::uint8_t side = 0; side < 2; ++side) {
    std::vector<Index> places;
    std::vector<float> queries;
    NodeLists ruled_out;
    for (Index i = 0; i < which.size; ++i) {
      if (sources.sides[which[i]] != side) continue;
      places.push_back(i);
      queries.insert(queries.end(), all_queries.row(which[i]), all_queries.row(which[i] + 1));
      ruled_out.add_all(sources.ruled_out, which[i]);
      ruled_out.end_list();
    }
    const Index count = std::ssize(places);
    for (Index first = 0; count > 0 && first < graph_.nodes; first += block_rows_) {
      heartbeat();
      show_block(first);
      choose_for(side);
      const BestRows found =
          finder_.find(as_matrix(view_of(queries), count, all_queries.columns), ruled_out);
      for (Index i = 0; i < count; ++i) merge_rankings(best[places[i]], found[i], top_);
    }
  }
  return best;
}

}  // namespace edgestep
