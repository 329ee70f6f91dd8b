#include "embedding/neighbours/approximate_search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/device.h"
#include "base/random.h"

namespace edgestep::test {
namespace {

/// Queries of their own, a table whose rows vary in length, and only its odd rows to choose from.
class ApproximateSearchTest : public testing::Test {
 protected:
  static constexpr Index count = 3000;
  static constexpr Index columns = 6;
  static constexpr Index top = 8;

  void SetUp() override {
    RandomSequence random({});
    for (Index i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<float>((random.unit() - 0.5) * static_cast<double>(1 + i / 6 % 3));
    const Matrix<const float> both = as_matrix(view_of(values), 2 * count, columns);
    question.queries = both.top(count);
    question.table = both.with_rows({count, count});
    question.top = top;
    for (Node row = 1; row < count; row += 2) question.rows.push_back(row);
  }

  NeighbourAnswer answer() const {
    const std::unique_ptr<Backend> cpu = make_cpu_backend();
    MemoryPlan plan;
    ApproximateSearch search(*cpu, plan, question);
    plan.allocate(*cpu);
    return search.run();
  }

  double plain_score(Index query, Index row) const {
    const auto dot = [](const float* a, const float* b) {
      return std::inner_product(a, a + columns, b, 0.0);
    };
    const float* const q = question.queries.row(query);
    const float* const x = question.table.row(row);
    if (question.nearness == Nearness::distance) return 2 * dot(q, x) - dot(x, x);
    return dot(q, x) /
           (question.nearness == Nearness::cosine ? std::sqrt(dot(q, q) * dot(x, x)) : 1);
  }

  double plain_recall(const FoundRows& found) const {
    constexpr Index queries = 300;
    Index hits = 0;
    for (Index query = 0; query < queries; ++query) {
      std::vector<double> scores;
      scores.reserve(question.rows.size());
      for (const Node row : question.rows) scores.push_back(plain_score(query, row));
      std::ranges::nth_element(scores, scores.end() - top);
      hits += std::ranges::count_if(found.rows_of(query), [&](Node row) {
        return row % 2 == 1 && plain_score(query, row) >= *(scores.end() - top);
      });
    }
    return static_cast<double>(hits) / (queries * top);
  }

  std::vector<float> values = std::vector<float>(2 * count * columns);
  NeighbourQuestion question;
};

TEST_F(ApproximateSearchTest, EachNearnessKeepsTheRecallOnAPartOfThePairs) {
  for (const Nearness nearness : {Nearness::distance, Nearness::cosine, Nearness::product}) {
    question.nearness = nearness;
    const NeighbourAnswer found = answer();
    EXPECT_GE(plain_recall(found.found), 0.97);
    EXPECT_LT(found.compared, 0.3);
    if (nearness == Nearness::distance) continue;
    EXPECT_NEAR(found.found.scores_of(2)[1], plain_score(2, found.found.rows_of(2)[1]), 1e-5);
  }
}

TEST_F(ApproximateSearchTest, ARoundThatFallsShortIsFollowedByAWiderOne) {
  question.first_aim = 0.8;
  const NeighbourAnswer found = answer();
  EXPECT_EQ(found.rounds, 2);
  EXPECT_GE(plain_recall(found.found), 0.97);
  EXPECT_LT(found.compared, 0.5);
}

TEST_F(ApproximateSearchTest, RuledOutRowsGiveWayToTheNextBest) {
  const FoundRows before = answer().found;
  for (Node query = count - 1; query >= 0; --query) {
    const Edge best{query, before.rows_of(query)[0]};
    question.ruled_out.insert(question.ruled_out.end(), {best, {query, 0}, best});
  }
  const FoundRows after = answer().found;
  Index moved_up = 0;
  for (Node query = 0; query < count; ++query) {
    EXPECT_EQ(std::ranges::count(after.rows_of(query), before.rows_of(query)[0]), 0);
    moved_up += after.rows_of(query)[0] == before.rows_of(query)[1] ? 1 : 0;
  }
  EXPECT_GT(moved_up, count * 97 / 100);
}

}  // namespace
}  // namespace edgestep::test
