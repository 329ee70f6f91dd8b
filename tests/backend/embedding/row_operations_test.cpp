#include <cmath>

#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

using RowOperationsTest = DeviceTest;

// The long rows start and end both on and off the spans of 128 entries that a GPU sums apart.
TEST_F(RowOperationsTest, SpmmSumsEmptyShortAndLongRowsOfAnyWidthAndStride) {
  constexpr Index size = 420;
  std::vector<Index> lengths{0, 128, 256, 1, 0, 411, 3, 127, 130};
  lengths.resize(size);
  std::vector<Index> offsets{0};
  std::vector<Node> rows;
  std::vector<Node> columns;
  for (Node row = 0; row < size; ++row) {
    for (Node i = 0; i < lengths[row]; ++i) {
      rows.push_back(row);
      columns.push_back(row + i);
    }
    offsets.push_back(std::ssize(rows));
  }
  const Index entries = offsets.back();
  const std::vector<float> values = random_floats(entries, -1, 1, 1);
  const SparseMatrix sparse{upload(offsets), upload(rows), upload(columns), upload(values)};

  struct Columns {
    Index first, count, stride;
  };
  for (const auto [first, count, stride] :
       {Columns{0, 8, 8}, {4, 8, 16}, {1, 8, 12}, {0, 8, 9}, {0, 7, 8}, {0, 1, 1}}) {
    const std::vector<float> dense = random_floats(size * stride, -1, 1, 2);
    std::vector<double> expected(dense.size(), 7);
    for (Index column = first; column < first + count; ++column) {
      for (Index row = 0; row < size; ++row) expected[row * stride + column] = 0;
      for (Index i = 0; i < entries; ++i)
        expected[rows[i] * stride + column] += values[i] * dense[columns[i] * stride + column];
    }
    for (const auto multiply : {&Backend::spmm, &Backend::spmm_of_any_size}) {
      const Matrix<float> out = upload(std::vector<float>(dense.size(), 7), stride);
      (device().*multiply)(sparse, upload(dense, stride).with_columns(first, count),
                           out.with_columns(first, count),
                           scratch(device().spmm_scratch_bytes(size, entries, count)));
      EXPECT_TRUE(close(fetch(out), expected)) << count << " of " << stride << " from " << first;
    }
  }
}

TEST_F(RowOperationsTest, SpmmLeavesToCusparseOnlyWhat32BitsCanIndex) {
  const SparseMatrix sparse{upload<Index>({0, 1}), upload<Node>({0}), upload<Node>({0}),
                            upload<float>({3})};
  for (const Index stride : {Index{2}, Index{1} << 31}) {
    const Matrix<float> dense{upload<float>({1, 2}).data, 1, 2, stride};
    const Matrix<float> out = upload<float>({NAN, NAN}, 2);
    const auto before = emulator_counters();
    device().spmm(sparse, dense, out, scratch(device().spmm_scratch_bytes(1, 1, 2)));
    EXPECT_EQ(fetch(out), (std::vector<float>{3, 6}));
    if (!before) continue;
    EXPECT_EQ(emulator_counters().value().sparse_products - before->sparse_products, stride == 2);
  }
}

TEST_F(RowOperationsTest, FillUniformGivesPhiloxsNumbersAndLeavesThePadding) {
  const RandomStream random{9, RandomUse::left_table};
  const Matrix<float> table = upload(std::vector<float>(Index{70} * 16), 16);
  device().fill_uniform(table.with_columns(0, 7), 0.25F, random, {2, table.rows, 3});
  std::vector<float> expected(table.size());
  for (Index row = 0; row < table.rows; ++row) {
    for (Index column = 0; column < 7; ++column) {
      const auto bits =
          static_cast<std::int32_t>(random.block(2 + 3 * row, column / 4).bits[column % 4]);
      expected[row * 16 + column] = std::ldexp(static_cast<float>(bits), -33);
    }
  }
  EXPECT_EQ(fetch(table), expected);
}

}  // namespace
}  // namespace edgestep::test
