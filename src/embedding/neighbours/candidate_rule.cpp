#include "embedding/neighbours/candidate_rule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/parallel.h"

namespace edgestep {
namespace {

constexpr Index rows_per_word = 64;

/// Sets bit i where products[i] − row_bars[i] reaches the bar, for at most a word of rows.
inline std::uint64_t mark_candidates(const float* products, const float* row_bars, Index count,
                                     float bar) {
  // The compiler vectorises comparisons into bytes, and a product packs eight of those into bits.
  std::uint8_t passes[rows_per_word] = {};
  for (Index i = 0; i < count; ++i) passes[i] = products[i] - row_bars[i] >= bar ? 1 : 0;
  std::uint64_t word = 0;
  for (Index first = 0; first < rows_per_word; first += 8) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, passes + first, sizeof bytes);
    word |= bytes * 0x0102040810204080 >> 56 << first;
  }
  return word;
}

void list_marked(View<const std::uint64_t> words, std::vector<Node>& rows) {
  rows.clear();
  for (Index i = 0; i < words.size; ++i) {
    for (std::uint64_t left = words[i]; left != 0; left &= left - 1)
      rows.push_back(static_cast<Node>(i * rows_per_word + std::countr_zero(left)));
  }
}

}  // namespace

CandidateRule CandidateRule::by_borders(const QueryClusters& clusters, const SearchTable& table,
                                        std::vector<float> nearest_scores) {
  CandidateRule rule(clusters, table);
  rule.row_bars_ = std::move(nearest_scores);
  // A row must join its own cluster, although another product will round its score differently.
  constexpr float rounding = 4e-6F;
  for (float& bar : rule.row_bars_) bar -= rounding * std::abs(bar);
  const Matrix<const float> centres = clusters.centres().on_host();
  for (Index i = 0; i < centres.rows; ++i)
    rule.centre_bars_.push_back(-(1 - rounding) * centres(i, centres.columns - 1));
  return rule;
}

CandidateRule CandidateRule::by_products(const QueryClusters& clusters, const SearchTable& table,
                                         const FoundRows& best) {
  CandidateRule rule(clusters, table);
  rule.row_bars_.resize(table.on_host().rows);
  for (Index i = 0; i < clusters.count(); ++i)
    rule.centre_bars_.push_back(best.scores_of(i)[best.top - 1]);
  return rule;
}

float CandidateRule::reach_for(Index cluster, Index row) const {
  const Matrix<const float> rows = table_.as_queries().values;
  const float product = std::inner_product(rows.row(row), rows.row(row) + rows.columns,
                                           clusters_.centres().on_host().row(cluster), 0.0F);
  const float shortfall = row_bars_[row] + centre_bars_[cluster] - product;
  return shortfall > 0 ? shortfall / clusters_.spread(cluster) : 0;
}

void CandidateRule::for_each_cluster(Searcher& searcher, RowRange clusters, float reach,
                                     const Visitor& visit) const {
  const Index words = divide_up(std::ssize(row_bars_), rows_per_word);
  std::vector<std::uint64_t> marks(clusters.count * words);
  const auto mark_tile = [&](RowRange rows, Matrix<const float> products) {
    parallel_each(clusters.count, 2 * rows_per_task(rows.count), [&](Index i) {
      const float bar = centre_bars_[clusters[i]] - reach * clusters_.spread(clusters[i]);
      for (Index first = 0; first < rows.count; first += rows_per_word) {
        marks[i * words + rows[first] / rows_per_word] =
            mark_candidates(&products(i, first), &row_bars_[rows[first]],
                            std::min(rows_per_word, rows.count - first), bar);
      }
    });
  };
  searcher.multiply(clusters_.centres().on_device().with_rows(clusters), table_, mark_tile);
  std::vector<Node> candidates;
  for (Index i = 0; i < clusters.count; ++i) {
    list_marked(view_of(marks).part(i * words, words), candidates);
    visit(clusters[i], view_of(candidates));
  }
}

}  // namespace edgestep
