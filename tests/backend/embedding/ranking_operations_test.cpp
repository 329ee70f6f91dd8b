#include <cmath>
#include <map>
#include <numeric>

#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

class RankingOperationsTest : public DeviceTest {
 protected:
  using Scores = std::map<Node, float>;

  Rankings blank_rankings(Index queries, Index top) {
    return {as_matrix(uninitialised<Node>(queries * top), queries, top), blank(queries, top)};
  }

  static void expect_best(const Rankings& found, const std::vector<Scores>& by_query) {
    std::vector<Node> nodes;
    std::vector<float> scores;
    for (const Scores& all : by_query) {
      std::vector<std::pair<Node, float>> order(all.begin(), all.end());
      std::ranges::stable_sort(order, [](auto a, auto b) { return a.second > b.second; });
      order.resize(found.nodes.columns, {no_node, 0});
      for (const auto& [node, score] : order) {
        nodes.push_back(node);
        scores.push_back(score);
      }
    }
    EXPECT_EQ(fetch(found.nodes), nodes);
    EXPECT_EQ(fetch(found.scores), scores);
  }

  /// Small whole numbers, so that every score is exact and many are tied.
  static std::vector<float> whole_numbers(Index count, unsigned seed) {
    std::vector<float> values = random_floats(count, -3, 3, seed);
    for (float& value : values) value = std::floor(value);
    return values;
  }

  void check_best_rows(const SearchShape& shape, Node row_step) {
    const auto [queries, table_rows, columns, top] = shape;
    const std::vector<float> table = whole_numbers(table_rows * columns, 1);
    const std::vector<float> asked = whole_numbers(queries * columns, 2);
    std::vector<Node> rows;
    for (Node row = row_step - 1; row < table_rows; row += row_step) rows.push_back(row);
    const std::vector<float> scales = whole_numbers(std::ssize(rows), 3);

    std::vector<Index> offsets{0};
    std::vector<Node> ruled_out;
    std::vector<Scores> expected(queries);
    for (Index query = 0; query < queries; ++query) {
      for (Node i = 0; i < std::ssize(rows); ++i) {
        expected[query][rows[i]] =
            std::inner_product(&asked[query * columns], &asked[query * columns] + columns,
                               &table[rows[i] * columns], 0.0F) *
            scales[i];
      }
      // Some of these rows are not searched at all.
      const Node step = std::max(7, row_step + 1);
      for (auto row = static_cast<Node>(query % step); query > 0 && row < table_rows; row += step)
        expected[query].erase(ruled_out.emplace_back(row));
      offsets.push_back(std::ssize(ruled_out));
    }
    const Rankings best = blank_rankings(queries, top);
    device().best_rows({upload(asked, columns),
                        upload(table, columns),
                        upload(rows),
                        upload(scales),
                        {upload(offsets), upload(ruled_out)}},
                       best, scratch(device().best_rows_scratch_bytes(shape)));
    expect_best(best, expected);
  }

  /// Node u has arcs to the multiples of u + 1, so node 0 reaches all, and the last only node 0.
  void check_step(Node nodes, Index kept, bool with_options) {
    std::vector<Index> offsets{0};
    std::vector<Node> targets;
    for (Node node = 0; node < nodes; ++node) {
      for (Node target = 0; target < nodes; target += node + 1) targets.push_back(target);
      offsets.push_back(std::ssize(targets));
    }
    const std::vector<float> values = random_floats(std::ssize(targets), 0.01F, 1, 1);
    const std::vector<float> arrivals = random_floats(nodes, 0.5F, 2, 2);
    const std::vector<Index> starts{0, 3, 4, 4};
    const std::vector<Node> from{3, 0, 1, nodes - 1};
    const std::vector<float> amounts{4, 2, 1e-30F, 1};
    const Index most_arcs = with_options ? 250 : INT64_MAX;

    std::vector<Scores> expected(3);
    std::vector<Index> reach{0};
    for (Index query = 0; query < 3; ++query) {
      for (Index i = starts[query]; i < starts[query + 1]; ++i) {
        const Index first = offsets[from[i]];
        for (Index arc = first; arc < offsets[from[i] + 1] && arc - first < most_arcs; ++arc) {
          const volatile float rounded =
              amounts[i] * (values[arc] * (with_options ? values[arc] : 1));
          expected[query][targets[arc]] += std::max(1e-25F, float{rounded});
        }
      }
      for (auto& [node, sum] : expected[query]) sum *= with_options ? arrivals[node] : 1;
      reach.push_back(reach.back() + std::ssize(expected[query]));
    }
    WalkStep step{{upload(offsets), upload(targets), upload(values)}};
    if (with_options) step = {step.arcs, most_arcs, true, upload(arrivals)};
    const Rankings to = blank_rankings(3, kept);
    device().propagate(step,
                       {{upload(starts), upload(from), upload(amounts)},
                        upload(reach),
                        reach.back(),
                        nodes,
                        upload(std::vector<Index>{0, kept, 2 * kept, 3 * kept}),
                        {to.nodes.data, to.nodes.size()},
                        {to.scores.data, to.scores.size()}},
                       scratch(device().propagate_scratch_bytes(nodes, 3, reach.back())));
    expect_best(to, expected);
  }

  void check_bands(const std::vector<Index>& ends) {
    const Index columns = ends.back();
    const std::vector<float> queries = whole_numbers(2 * columns, 1);
    const std::vector<float> table = whole_numbers(4 * columns, 2);
    const std::vector<Node> query_of{0, 0, 1, 1, 0};
    const std::vector<Node> row_of{3, 0, 3, 1, 3};
    std::vector<float> expected(row_of.size() * ends.size());
    for (std::size_t pair = 0; pair < row_of.size(); ++pair) {
      for (Index column = 0; column < columns; ++column) {
        expected[pair * ends.size() + (std::ranges::upper_bound(ends, column) - ends.begin())] +=
            queries[query_of[pair] * columns + column] * table[row_of[pair] * columns + column];
      }
    }
    const Matrix<float> out = blank(std::ssize(row_of), std::ssize(ends));
    device().band_products(
        {upload(queries, columns), upload(table, columns), upload(query_of), upload(row_of)}, out);
    EXPECT_EQ(fetch(out), expected);
  }
};

TEST_F(RankingOperationsTest, BestRowsAreInOrderWithTiesToTheLowerRow) {
  check_best_rows({1, 1, 2, 1}, 1);
  check_best_rows({3, 300, 6, 5}, 1);
  check_best_rows({2, 900, 16, 140}, 3);
  check_best_rows({4, 300, 38, 5}, 2);
  check_best_rows({5, 300, 38, 5}, 1);
}

TEST_F(RankingOperationsTest, ARankingEndsWhereTheRowsThatMayBeChosenDo) {
  check_best_rows({2, 9, 4, 300}, 1);
}

TEST_F(RankingOperationsTest, TilesOfQueriesAndPartsOfTheTableAreJoined) {
  check_best_rows({2, 9000, 2, 3}, 1);
  // The emulated card's tile has 16 queries and 65,536 rows.
  check_best_rows({17, 70'000, 1, 3}, 500);
  if (emulator_counters()) return;
  check_best_rows({150, 9000, 8, 20}, 2);
  // On the CPU, more than four queries take parts of 32,768 rows.
  check_best_rows({5, 70'000, 2, 3}, 2);
}

TEST_F(RankingOperationsTest, AStepKeepsTheNodesThatGetMostToTheBit) {
  check_step(7, 10, false);
  check_step(600, 1, true);
  check_step(600, 150, true);
}

TEST_F(RankingOperationsTest, EachBandOfAProductIsAsWideAsAllBeforeIt) {
  check_bands({6});
  check_bands({0, 0, 1, 3});
  check_bands({18, 37, 75, 150});
  check_bands({32, 64, 128, 256});
}

TEST_F(RankingOperationsTest, RowsGetUnitLengthAndZerosStay) {
  std::vector<float> values(Index{3} * 40);
  values[0] = 3;
  values[36] = -4;
  values[37] = 7;  // beyond the columns
  std::fill_n(&values[80], 37, 2.0F);
  const Matrix<float> rows = upload(values, 40);
  device().unit_rows(rows.with_columns(0, 37));
  values[0] = 0.6F;
  values[36] = -0.8F;
  std::fill_n(&values[80], 37, 1 / std::sqrt(37.0F));
  EXPECT_TRUE(close(fetch(rows), values, 1e-7));
}

}  // namespace
}  // namespace edgestep::test
