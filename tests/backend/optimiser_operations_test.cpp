#include <cmath>

#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

using OptimiserOperationsTest = DeviceTest;

TEST_F(OptimiserOperationsTest, AdamFollowsItsDefinitionOnTheRowsTouched) {
  constexpr Index rows = 150;
  for (const Index columns : {1, 19, 32}) {
    const std::vector<float> start = random_floats(rows * columns, -1, 1, 1);
    std::vector<double> values(start.begin(), start.end());
    std::vector<double> first(values.size());
    std::vector<double> second(values.size());
    const Matrix<float> resident = upload(start, columns);
    const Moments moments{upload(std::vector<float>(start.size()), columns),
                          upload(std::vector<float>(start.size()), columns)};

    for (int step = 1; step <= 3; ++step) {
      const std::vector<float> gradient = random_floats(rows * columns, -1, 1, 10 + step);
      std::vector<std::uint8_t> touched(rows);
      for (Index row = 0; row < rows; ++row) touched[row] = (row + step) % 4 != 0;
      device().adam({resident, upload(gradient, columns), upload(touched)}, moments,
                    {.rate = 0.1F, .weight_decay = 0.5F, .step = step, .epsilon = 1e-3F});
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (touched[i / columns] == 0) continue;
        first[i] = 0.9 * first[i] + 0.1 * gradient[i];
        second[i] = 0.999 * second[i] + 0.001 * gradient[i] * gradient[i];
        values[i] -= 0.1 * 0.5 * values[i];
        values[i] -= 0.1 * first[i] / (1 - std::pow(0.9, step)) /
                     (std::sqrt(second[i] / (1 - std::pow(0.999, step))) + 1e-3);
      }
    }
    EXPECT_TRUE(close(fetch(resident), values));
  }
}

TEST_F(OptimiserOperationsTest, RowRmsFollowsItsDefinitionOnTheRowsTouched) {
  constexpr Index rows = 150;
  for (const Index columns : {1, 19, 80}) {
    const std::vector<float> start = random_floats(rows * columns, -1, 1, 1);
    std::vector<double> values(start.begin(), start.end());
    std::vector<double> sums(rows);
    std::vector<double> weights(rows);
    const Matrix<float> resident = upload(start, columns);
    const Matrix<float> state = upload(std::vector<float>(2 * rows), 2);

    for (int step = 1; step <= 3; ++step) {
      std::vector<float> gradient = random_floats(rows * columns, -1e-9F, 1e-9F, 10 + step);
      std::fill_n(gradient.begin(), columns, 0);  // The first row only decays.
      std::vector<std::uint8_t> touched(rows);
      for (Index row = 0; row < rows; ++row) touched[row] = (row + step) % 4 != 0;
      device().row_rms({resident, upload(gradient, columns), upload(touched)}, state,
                       {.rate = 0.1F, .kept = 0.95F});
      for (Index row = 0; row < rows; ++row) {
        if (touched[row] == 0) continue;
        const Index first = row * columns;
        sums[row] *= 0.9;
        for (Index i = first; i < first + columns; ++i)
          sums[row] += std::pow(gradient[i], 2) / static_cast<double>(columns);
        weights[row] = 0.9 * weights[row] + 1;
        for (Index i = first; i < first + columns; ++i)
          values[i] = 0.95 * values[i] -
                      (row == 0 ? 0 : 0.1 * gradient[i] / std::sqrt(sums[row] / weights[row]));
      }
    }
    EXPECT_TRUE(close(fetch(resident), values));
  }
}

TEST_F(OptimiserOperationsTest, CoupledDecayJoinsAdamsGradient) {
  const Matrix<float> values = upload(std::vector<float>{4, 1}, 2);
  const Moments moments{upload(std::vector<float>(2), 2), upload(std::vector<float>(2), 2)};
  device().adam({values, upload(std::vector<float>{-1, -1}, 2)}, moments,
                {.rate = 0.1F, .coupled_decay = 0.5F});
  // The first step moves by the rate, against the sign of −1 + 0.5 · value.
  EXPECT_TRUE(close(fetch(values), std::vector{3.9, 1.1}));
}

TEST_F(OptimiserOperationsTest, SgdFollowsItsDefinition) {
  for (const Index columns : {19, 32}) {
    const std::vector<float> start = random_floats(20 * columns, -1, 1, 1);
    const std::vector<float> gradient = random_floats(20 * columns, -1, 1, 2);
    const Matrix<float> resident = upload(start, columns);
    const Matrix<float> velocity = upload(std::vector<float>(start.size()), columns);
    std::vector<double> values(start.begin(), start.end());
    std::vector<double> speeds(values.size());
    for (int step = 0; step < 3; ++step) {
      device().sgd({resident, upload(gradient, columns)}, velocity, {0.1F, 0.5F, 0.9F});
      for (std::size_t i = 0; i < values.size(); ++i) {
        speeds[i] = 0.9 * speeds[i] + gradient[i] + 0.5 * values[i];
        values[i] -= 0.1 * speeds[i];
      }
    }
    EXPECT_TRUE(close(fetch(resident), values));
  }
}

TEST_F(OptimiserOperationsTest, PercentDeltaFollowsItsDefinition) {
  constexpr Index rows = 300;
  constexpr Index columns = 19;
  const std::vector<float> start = random_floats(rows * columns, -1, 1, 1);
  const std::vector<float> gradient = random_floats(rows * columns, -1, 1, 2);
  std::vector<std::uint8_t> touched(rows, 1);
  touched[5] = 0;
  const Matrix<float> resident = upload(start, columns);
  device().percent_delta({resident, upload(gradient, columns), upload(touched)}, {.rate = 0.2F});

  std::vector<double> expected(start.begin(), start.end());
  double mean = 0;
  for (std::size_t i = 0; i < start.size(); ++i) {
    mean +=
        touched[i / columns] * std::abs(gradient[i] / (start[i] + std::copysign(1e-5, start[i])));
  }
  mean /= rows * columns;
  for (std::size_t i = 0; i < start.size(); ++i) {
    expected[i] -= touched[i / columns] * 0.2 * gradient[i] / (mean + 1e-5);
  }
  EXPECT_TRUE(close(fetch(resident), expected));
}

}  // namespace
}  // namespace edgestep::test
