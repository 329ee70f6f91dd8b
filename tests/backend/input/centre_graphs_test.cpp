#include "support/device.h"

namespace edgestep::test {
namespace {

using CentreGraphsTest = DeviceTest;

TEST_F(CentreGraphsTest, EachColumnLosesItsShareOfItsGraphsMean) {
  const Matrix<float> rows = upload<float>({1, 20, 7, 5, 40, 9, 8, 8, 8}, 3);
  device().centre_graphs(upload<Index>({0, 2, 2, 3}), upload<double>({1, 0.5, 0}), rows);
  EXPECT_THAT(fetch(rows), testing::ElementsAre(-2, 5, 7, 2, 25, 9, 0, 4, 8));
}

TEST_F(CentreGraphsTest, AGraphFarFromTheOriginKeepsItsDigits) {
  std::vector<float> values(101);
  std::vector<float> expected(101);
  for (int i = 0; i < 101; ++i) values[i] = 1e7F + (expected[i] = static_cast<float>(i - 50));
  const Matrix<float> rows = upload(values, 1);
  device().centre_graphs(upload<Index>({0, 101}), upload<double>({1}), rows);
  EXPECT_EQ(fetch(rows), expected);
}

}  // namespace
}  // namespace edgestep::test
