#include "embedding/neighbours/searchers.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "support/device.h"

namespace edgestep::test {
namespace {

/// Points with small whole coordinates, whose products every device computes exactly.
class SearchersTest : public testing::Test {
 protected:
  static constexpr Index rows = 150;
  static constexpr Index columns = 5;
  static constexpr Index top = 3;

  void SetUp() override {
    RandomSequence random({});
    for (float& value : values) value = static_cast<float>(random.below(19) - 9);
    std::iota(all.begin(), all.end(), 0);
    plan.allocate(device());
    table.fill({points}, view_of(all), true);
  }

  std::vector<Node> plain_nearest(Node query, std::vector<Node> among) const {
    std::erase(among, query);
    std::ranges::stable_sort(among, {}, [&](Node row) {
      return std::inner_product(points.row(query), points.row(query + 1), points.row(row), 0.0F,
                                std::plus(), [](float a, float b) { return (a - b) * (a - b); });
    });
    among.resize(top, no_node);
    return among;
  }

  std::vector<float> values = std::vector<float>(rows * columns);
  std::vector<Node> all = std::vector<Node>(rows);
  Matrix<const float> points = as_matrix(view_of(values), rows, columns);
  MemoryPlan plan;
  SearchTable table{device(), plan, rows, columns};
  Searchers searchers{device(), plan, {rows, columns, top, rows}};
};

TEST_F(SearchersTest, FewOrManyRowsGiveTheirNearestButNotTheRuledOut) {
  RuledOutRows themselves{std::vector<Index>(rows + 1), all};
  std::iota(themselves.offsets.begin(), themselves.offsets.end(), 0);
  const std::vector<Node> queries{140, 7, 33};
  // A device is given a copy of few rows, and searches many where they are.
  for (const std::vector<Node>& among :
       {std::vector<Node>{}, {7, 90}, {2, 7, 8, 40, 41, 99, 140, 149}, all}) {
    const FoundRows found =
        searchers.find({{points}, view_of(queries), table, view_of(among), top, &themselves});
    for (Index i = 0; i < std::ssize(queries); ++i) {
      EXPECT_EQ(std::vector(found.rows_of(i).begin(), found.rows_of(i).end()),
                plain_nearest(queries[i], among));
    }
  }
}

TEST_F(SearchersTest, ProductsWithCentresLeaveTheBiasesOut) {
  Index seen = 0;
  searchers.share_out(1, [&](Searcher& searcher, Index /*task*/) {
    searcher.multiply(table.on_device().with_rows({4, 2}), table,
                      [&](RowRange some, Matrix<const float> products) {
                        for (Index i = 0; i < some.count; ++i, ++seen) {
                          EXPECT_EQ(products(1, i), std::inner_product(points.row(5), points.row(6),
                                                                       points.row(some[i]), 0.0F));
                        }
                      });
  });
  EXPECT_EQ(seen, rows);
}

}  // namespace
}  // namespace edgestep::test
