#include "embedding/neighbours/approximate_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"

namespace edgestep {
namespace {

/// How many pairs of coordinates one core compares in a second.
constexpr double compared_per_second = 2.5e10;

/// Short lists say less about the recall, so a sample takes more of them.
Index recall_sample_size(Index top) { return std::max<Index>(512, 4096 / top); }

/// The share of a query's true rows that were found. A row that ties with them is as good.
double share_found(const FoundRows& found, Index query, const FoundRows& truth, Index i) {
  const Index count = truth.top - std::ranges::count(truth.rows_of(i), no_node);
  if (count == 0) return 1;
  std::vector<Node> wanted(truth.rows_of(i).begin(), truth.rows_of(i).begin() + count);
  std::ranges::sort(wanted);
  Index hits = 0;
  for (Index rank = 0; rank < count && found.rows_of(query)[rank] != no_node; ++rank) {
    const bool ties = found.scores_of(query)[rank] >= truth.scores_of(i)[count - 1];
    hits += ties || std::ranges::binary_search(wanted, found.rows_of(query)[rank]) ? 1 : 0;
  }
  return static_cast<double>(hits) / static_cast<double>(count);
}

struct RecallEstimate {
  bool is_surely_enough() const {
    return mean - 2 * standard_error >= ApproximateSearch::least_recall;
  }

  double mean;
  double standard_error;
};

/// `share_of(i)` is the recall of the sample's query i.
template <class ShareOf>
RecallEstimate estimate_recall(Index queries, const ShareOf& share_of) {
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < queries; ++i) {
    const double share = share_of(i);
    sum += share;
    squares += share * share;
  }
  const auto count = static_cast<double>(queries);
  const double mean = sum / count;
  return {mean, std::sqrt(std::max(0.0, squares / count - mean * mean) / count)};
}

/// Lists each query's ruled-out rows as places among the rows that may be found.
RuledOutRows place_ruled_out(const NeighbourQuestion& question) {
  std::vector<Node> place_of(question.table.rows, no_node);
  for (Node place = 0; const Node row : question.rows) place_of[row] = place++;
  std::vector<std::pair<Node, Node>> pairs;
  for (const Edge pair : question.ruled_out) {
    if (place_of[pair.target] != no_node) pairs.emplace_back(pair.source, place_of[pair.target]);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  RuledOutRows lists{std::vector<Index>(question.queries.rows + 1), {}};
  lists.rows.reserve(pairs.size());
  for (const auto& [query, place] : pairs) {
    ++lists.offsets[query + 1];
    lists.rows.push_back(place);
  }
  std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
  return lists;
}

}  // namespace

std::string NeighbourAnswer::describe() const {
  if (sample == 0) return "searched all the pairs, since leaving some out would gain too little";
  // Rounded down, so that only a sample without a miss has a recall of 1.
  return fmt::format("searched {:.2g}% of the pairs; the recall is {:.3f} on a sample of {}",
                     100 * std::min(compared, 0.99), std::floor(1000 * recall) / 1000, sample);
}

bool ApproximateSearch::is_worth_it(Index queries, Index rows, Index columns) {
  constexpr double long_seconds = 10;
  const double pairs = static_cast<double>(queries) * static_cast<double>(rows);
  return pairs * static_cast<double>(columns) / compared_per_second > long_seconds;
}

double ApproximateSearch::estimate_seconds(Index queries, Index columns) {
  constexpr Index comparisons_per_cluster = 8;
  const Index comparisons = queries * comparisons_per_cluster * QueryClusters::count_for(queries);
  return static_cast<double>(comparisons) * static_cast<double>(columns) / compared_per_second;
}

ApproximateSearch::ApproximateSearch(Backend& backend, MemoryPlan& plan, NeighbourQuestion question)
    : backend_(backend),
      question_(std::move(question)),
      table_(backend, plan, std::ssize(question_.rows), question_.table.columns),
      clusters_(backend, plan, question_.queries.rows, question_.table.columns),
      searchers_(backend, plan,
                 {std::max(std::ssize(question_.rows), clusters_.count()), question_.table.columns,
                  question_.top, std::ssize(question_.ruled_out)}) {
  const Index rows = std::ssize(question_.rows);
  // One cluster may have most of the queries, and its answers are copied to their places.
  const Index answers = 2 * question_.queries.rows * question_.top;
  const Index numbers = 2 * answers + 4 * question_.queries.rows + 3 * rows + question_.table.rows +
                        5 * std::ssize(question_.ruled_out);
  plan.count_on_host(numbers * Index{sizeof(Node)} +
                     searchers_.count() * CandidateRule::bytes_per_searcher(rows));
}

void ApproximateSearch::prepare() {
  const bool by_distance = question_.nearness == Nearness::distance;
  if (by_distance) origin_ = middle_of(question_.table);
  // A query's length changes none of its products' order, and would only blur the clusters.
  vectors_ = {question_.queries, view_of(origin_), !by_distance};
  table_.fill({question_.table, view_of(origin_), question_.nearness == Nearness::cosine},
              view_of(question_.rows), by_distance);
  ruled_out_ = place_ruled_out(question_);
}

RowLookup ApproximateSearch::lookup(View<const Node> queries, View<const Node> rows) const {
  return {vectors_, queries, table_, rows, question_.top, &ruled_out_};
}

FoundRows ApproximateSearch::find_exactly(View<const Node> queries) {
  return searchers_.find(lookup(queries, table_.all_rows()));
}

CandidateRule ApproximateSearch::make_rule() {
  const SearchTable& centres = clusters_.centres();
  if (question_.nearness == Nearness::product) {
    const Index top = std::min(question_.top, table_.all_rows().size);
    return CandidateRule::by_products(clusters_, table_,
                                      searchers_.find({centres.as_queries(), centres.all_rows(),
                                                       table_, table_.all_rows(), top}));
  }
  if (question_.queries.data != question_.table.data ||
      question_.queries.rows != question_.table.rows) {
    return CandidateRule::by_borders(
        clusters_, table_,
        searchers_.find({table_.as_queries(), table_.all_rows(), centres, centres.all_rows()})
            .scores);
  }
  std::vector<float> scores(question_.rows.size());
  std::ranges::transform(question_.rows, scores.begin(),
                         [&](Node row) { return clusters_.score_of(row); });
  return CandidateRule::by_borders(clusters_, table_, std::move(scores));
}

float ApproximateSearch::reach_for(double recall, const CandidateRule& rule,
                                   View<const Sample> samples) const {
  std::vector<float> needed{0};
  for (const auto& [queries, truth] : samples) {
    for (Index i = 0; i < queries.size; ++i) {
      for (const Node row : truth.rows_of(i)) {
        if (row != no_node) needed.push_back(rule.reach_for(clusters_.cluster_of(queries[i]), row));
      }
    }
  }
  const auto enough =
      needed.begin() + static_cast<Index>(recall * static_cast<double>(needed.size()));
  std::ranges::nth_element(needed, enough);
  return *enough;
}

double ApproximateSearch::share_within(float reach, const CandidateRule& rule, const Sample& sample,
                                       Index i) const {
  const Index cluster = clusters_.cluster_of(sample.queries[i]);
  const Index missed = std::ranges::count_if(sample.truth.rows_of(i), [&](Node row) {
    return row != no_node && rule.reach_for(cluster, row) > reach;
  });
  return 1 - static_cast<double>(missed) / static_cast<double>(question_.top);
}

NeighbourAnswer ApproximateSearch::search_within(float reach, const CandidateRule& rule) {
  const Index queries = question_.queries.rows;
  FoundRows found(queries, question_.top);
  std::atomic<Index> pairs = 0;
  std::atomic<Index> done = 0;
  constexpr Index per_task = Searcher::most_centres;
  searchers_.share_out(divide_up(clusters_.count(), per_task), [&](Searcher& searcher, Index task) {
    const RowRange some{task * per_task, std::min(per_task, clusters_.count() - task * per_task)};
    rule.for_each_cluster(searcher, some, reach, [&](Index cluster, View<const Node> candidates) {
      const View<const Node> members = clusters_.members(cluster);
      found.take(searcher.find(lookup(members, candidates)), members);
      pairs += members.size * candidates.size;
      heartbeat(done += members.size, queries);
    });
  });
  // A cluster of outliers may have fewer candidates than its lists have places.
  std::vector<Node> left_short;
  for (Node query = 0; query < queries; ++query) {
    if (found.rows_of(query)[found.top - 1] == no_node) left_short.push_back(query);
  }
  found.take(find_exactly(view_of(left_short)), view_of(left_short));
  const Index rows = table_.all_rows().size;
  const auto compared = static_cast<double>(pairs + std::ssize(left_short) * rows);
  return {.found = std::move(found), .compared = compared / static_cast<double>(queries * rows)};
}

NeighbourAnswer ApproximateSearch::search(View<const Node> shuffled) {
  constexpr double second_aim = 0.997;
  const std::array aims{question_.first_aim, second_aim};
  const Index size = recall_sample_size(question_.top);
  // The samples alone would be most of so small a search.
  if (shuffled.size > (std::ssize(aims) + 1) * size) {
    std::vector<Sample> samples;
    const auto draw_sample = [&] {
      // The clusters are fitted to the start of the list, so the samples come from its end.
      const View<const Node> queries =
          shuffled.part(shuffled.size - (std::ssize(samples) + 1) * size, size);
      samples.push_back({queries, find_exactly(queries)});
    };
    clusters_.fit(searchers_, vectors_, shuffled);
    const CandidateRule rule = make_rule();
    draw_sample();
    for (const double aim : aims) {
      const float reach = reach_for(aim, rule, view_of(samples));
      if (!std::isfinite(reach)) break;
      draw_sample();
      const Sample& check = samples.back();
      // The true rows show beforehand if the reach is too short, which saves a whole search. Ties
      // can only raise the recall, so the last aim is tried in any case.
      const auto expected = [&](Index i) { return share_within(reach, rule, check, i); };
      if (aim != aims.back() && !estimate_recall(size, expected).is_surely_enough()) continue;
      NeighbourAnswer answer = search_within(reach, rule);
      const RecallEstimate recall = estimate_recall(size, [&](Index i) {
        return share_found(answer.found, check.queries[i], check.truth, i);
      });
      if (!recall.is_surely_enough()) continue;
      answer.recall = recall.mean;
      answer.sample = size;
      answer.rounds = static_cast<int>(samples.size()) - 1;
      return answer;
    }
  }
  std::vector<Node> all(shuffled.size);
  std::iota(all.begin(), all.end(), 0);
  return {find_exactly(view_of(all))};
}

/// Turns places into the table's rows, and gives products back their queries' lengths.
void ApproximateSearch::finish(FoundRows& found) const {
  parallel_each(question_.queries.rows, rows_per_task(found.top), [&](Index query) {
    const float* const vector = question_.queries.row(query);
    const float scale = question_.nearness == Nearness::product
                            ? std::sqrt(std::transform_reduce(
                                  vector, vector + question_.queries.columns, vector, 0.0F))
                            : 1;
    for (Index i = query * found.top; i < (query + 1) * found.top; ++i) {
      if (found.rows[i] != no_node) found.rows[i] = question_.rows[found.rows[i]];
      found.scores[i] *= scale;
    }
  });
}

NeighbourAnswer ApproximateSearch::run() {
  const StageRange range(backend_, Stage::knn);
  prepare();
  // The neighbours belong to the data, so a run's seed does not change them.
  std::vector<Node> shuffled(question_.queries.rows);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  RandomSequence({0, RandomUse::sample}).shuffle(view_of(shuffled));
  NeighbourAnswer answer = search(view_of(shuffled));
  finish(answer.found);
  return answer;
}

}  // namespace edgestep
