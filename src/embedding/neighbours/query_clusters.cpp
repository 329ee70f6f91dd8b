#include "embedding/neighbours/query_clusters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/counting_sort.h"
#include "base/parallel.h"

namespace edgestep {

Index QueryClusters::count_for(Index queries) {
  constexpr Index least_mean_size = 32;
  const auto balanced = static_cast<Index>(15 * std::cbrt(static_cast<double>(queries)));
  return std::max<Index>(1, std::min(balanced, queries / least_mean_size));
}

QueryClusters::QueryClusters(Backend& backend, MemoryPlan& plan, Index queries, Index columns)
    : count_(count_for(queries)), centres_(backend, plan, count_, columns) {
  // Each query has its number, its cluster, its score and its place among the members.
  plan.count_on_host((4 * queries + count_ * (columns + 4)) * Index{sizeof(float)});
}

void QueryClusters::fit(Searchers& searchers, const SearchVectors& vectors,
                        View<const Node> shuffled) {
  constexpr Index samples_per_centre = 32;
  constexpr int steps = 5;
  centres_.fill(vectors, shuffled.part(0, count_), true);
  for (int step = 0; step < steps; ++step) {
    assign(searchers, vectors,
           shuffled.part(0, std::min(shuffled.size, samples_per_centre * count_)));
    move_centres(vectors);
  }
  std::vector<Node> all(shuffled.size);
  std::iota(all.begin(), all.end(), 0);
  assign(searchers, vectors, view_of(all));
  measure_spreads(vectors);
}

void QueryClusters::assign(Searchers& searchers, const SearchVectors& vectors,
                           View<const Node> queries) {
  nearest_ = searchers.find({vectors, queries, centres_, centres_.all_rows()});
  // Only a query that is not finite has no nearest centre.
  std::ranges::replace(nearest_.rows, no_node, 0);
  offsets_.resize(count_ + 1);
  members_.resize(queries.size);
  counting_sort(
      view_of(offsets_),
      [&](const auto& emit) {
        for (Index i = 0; i < queries.size; ++i) emit(nearest_.rows[i], queries[i]);
      },
      [&](Index place, Node /*cluster*/, Node query) { members_[place] = query; });
}

void QueryClusters::move_centres(const SearchVectors& vectors) {
  const Index columns = vectors.values.columns;
  std::vector<float> values(count_ * columns);
  const Matrix<float> means = as_matrix(view_of(values), count_, columns);
  parallel_each(count_, 16, [&](Index cluster) {
    float* const mean = means.row(cluster);
    std::copy_n(centres_.on_host().row(cluster), columns, mean);
    std::vector<float> member(columns + 1);
    for (float seen = 0; const Node query : members(cluster)) {
      vectors.lift(query, member.data());
      const float share = 1 / ++seen;
      for (Index i = 0; i < columns; ++i) mean[i] = (1 - share) * mean[i] + share * member[i];
    }
  });
  const std::vector<Node> all(centres_.all_rows().begin(), centres_.all_rows().end());
  centres_.fill({means}, view_of(all), true);
}

void QueryClusters::measure_spreads(const SearchVectors& vectors) {
  const Index columns = vectors.values.columns;
  spreads_.resize(count_);
  parallel_each(count_, 4, [&](Index cluster) {
    std::vector<float> member(columns + 1);
    double sum = 0;
    for (const Node query : members(cluster)) {
      vectors.lift(query, member.data());
      sum += std::transform_reduce(member.begin(), member.end() - 1,
                                   centres_.on_host().row(cluster), 0.0F, std::plus(),
                                   [](float a, float b) { return (a - b) * (a - b); });
    }
    const auto size = static_cast<double>(std::max<Index>(1, members(cluster).size));
    spreads_[cluster] = static_cast<float>(sum / size);
  });
}

}  // namespace edgestep
