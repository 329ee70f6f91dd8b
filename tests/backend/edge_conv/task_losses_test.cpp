#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "support/device.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

class TaskLossesTest : public DeviceTest {
 protected:
  static constexpr Index rows = 6;
  static constexpr Index columns = 3;

  LossRows given(const char* targets, Index width, const char* outputs = "outputs") {
    return {upload(golden[outputs].get<std::vector<float>>(), columns),
            upload(golden[targets].get<std::vector<float>>(), width),
            upload(golden["weights"].get<std::vector<float>>())};
  }

  void expect_pytorchs(const std::string& name) {
    SCOPED_TRACE(name);
    const View<double> sums = upload(std::vector{0.0, 0.0});
    const View<double> totals = upload(std::vector{0.0, 0.0});
    device().add_terms(terms, sums);
    device().average_step(sums, {gradient.data, gradient.size()}, totals);
    const double loss = golden[name]["loss"];
    EXPECT_NEAR(fetch(totals)[0] / fetch(totals)[1], loss, 1e-5 * std::abs(loss));
    // Rows differ in size by orders of magnitude, so each is compared on its own.
    const std::vector<double> expected = golden[name]["gradient"];
    for (Index row = 0; row < rows; ++row) {
      const double own = golden[name]["rows"][row];
      EXPECT_NEAR(fetch(terms)[row * LossRows::terms], own, 1e-4 * std::abs(own));
      const auto first = expected.begin() + row * columns;
      EXPECT_TRUE(
          close(fetch(gradient.with_rows({row, 1})), std::vector(first, first + columns), 1e-4));
    }
  }

  const nlohmann::json golden =
      nlohmann::json::parse(read_file(source_folder() / "tests/golden/task_losses.json"));
  const TargetScales unscaled{upload(std::vector<float>{0, 0, 0, 0, 0, 0, 1, 1, 1})};
  const Matrix<float> gradient = as_matrix(uninitialised<float>(rows * columns), rows, columns);
  const Matrix<float> terms =
      as_matrix(uninitialised<float>(rows * LossRows::terms), rows, LossRows::terms);
};

TEST_F(TaskLossesTest, EachRegressionLossAndItsGradientArePyTorchs) {
  using Kind = RegressionLoss::Kind;
  for (const auto& [name, kind] : {std::pair{"mse", Kind::mse},
                                   {"huber", Kind::huber},
                                   {"log_cosh", Kind::log_cosh},
                                   {"direction", Kind::direction}}) {
    device().regression_loss({given("targets", columns), kind, unscaled}, gradient, terms);
    expect_pytorchs(name);
  }
}

TEST_F(TaskLossesTest, TheVonMisesFisherLossIsPyTorchsOnASphereAndOnACircle) {
  for (const auto& [name, axes] : {std::pair{"von_mises_fisher", 3}, {"von_mises", 2}}) {
    LossRows vectors = given("targets", columns, "means");
    vectors.outputs.columns = vectors.targets.columns = axes;
    device().zero(View<float>{gradient.data, gradient.size()});
    device().regression_loss({vectors, RegressionLoss::Kind::von_mises_fisher, unscaled}, gradient,
                             terms);
    expect_pytorchs(name);
  }
}

TEST_F(TaskLossesTest, TheLogisticLossIsPyTorchsMeanOverTheKnownAnswers) {
  std::vector<float> answers = golden["answers"];
  std::ranges::replace(answers, -1, NAN);
  LossRows logits = given("targets", columns);
  logits.targets = upload(answers, columns);
  device().regression_loss({logits, RegressionLoss::Kind::logistic, unscaled}, gradient, terms);
  expect_pytorchs("binary");
}

TEST_F(TaskLossesTest, AnOutputsFactorScalesItsLossButNotItsWeight) {
  const LossRows row{upload(std::vector<float>{1}, 1), upload(std::vector<float>{4}, 1), {}, 2};
  device().regression_loss(
      {row, RegressionLoss::Kind::mse, TargetScales(upload(std::vector<float>{0, 0, 1}))},
      gradient.top(1), terms.top(1));
  EXPECT_THAT(fetch(terms.top(1)), testing::ElementsAre(18, 1));
  EXPECT_THAT(fetch(gradient.top(1).with_columns(0, 1)), testing::ElementsAre(-12));
}

TEST_F(TaskLossesTest, TheCrossEntropyWithWeightsSmoothingAndAnIgnoredRowIsPyTorchs) {
  device().cross_entropy(
      {given("labels", 1), upload(golden["class_weights"].get<std::vector<float>>()), 0.1F},
      gradient, terms);
  expect_pytorchs("cross_entropy");
}

TEST_F(TaskLossesTest, TheCrossEntropySurvivesLargeLogits) {
  device().cross_entropy(
      {{upload(std::vector<float>{500, -500, 0}, 3), upload(std::vector<float>{1}, 1)},
       upload(std::vector<float>{4, 2, 1})},
      gradient.top(1), terms.top(1));
  EXPECT_THAT(fetch(terms.top(1)), testing::ElementsAre(2000, 2));
  EXPECT_TRUE(close(fetch(gradient.top(1)), std::vector{2.0, -2.0, 0.0}));
}

TEST_F(TaskLossesTest, ATargetLosesItsMeanAndItsShareOfEachNode) {
  // (50 − 10 − 4 × 7) / 2 = 6, which the output misses by 5.
  const LossRows row{upload(std::vector<float>{1}, 1), upload(std::vector<float>{50}, 1)};
  device().regression_loss(
      {row, RegressionLoss::Kind::mse, TargetScales(upload(std::vector<float>{10, 4, 2})),
       upload(std::vector<Index>{3, 10})},
      gradient.top(1), terms.top(1));
  EXPECT_THAT(fetch(terms.top(1)), testing::ElementsAre(25, 1));
}

TEST_F(TaskLossesTest, AStepWithoutWeightDividesByNothing) {
  const View<float> gradients = upload(std::vector<float>{0, 0});
  const View<double> totals = upload(std::vector{3.0, 2.0});
  device().average_step(upload(std::vector{0.0, 0.0}), gradients, totals);
  EXPECT_THAT(fetch(gradients), testing::ElementsAre(0, 0));
  EXPECT_THAT(fetch(totals), testing::ElementsAre(3, 2));
}

}  // namespace
}  // namespace edgestep::test
