#include <nlohmann/json.hpp>

#include "run/training/optimiser.h"
#include "run/training/schedule.h"
#include "support/device.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

class OptimisersTest : public DeviceTest {
 protected:
  const nlohmann::json golden =
      nlohmann::json::parse(read_file(source_folder() / "tests/golden/optimisers.json"));
};

TEST_F(OptimisersTest, EveryStepIsPyTorchs) {
  for (const auto& [name, kind] : {std::pair{"adam", OptimiserKind::adam},
                                   {"adamw", OptimiserKind::adamw},
                                   {"ranger", OptimiserKind::ranger}}) {
    MemoryPlan plan;
    Optimiser optimiser(device(), plan, {kind, 0.1, 1e-3}, 1, 4);
    plan.allocate(device());
    optimiser.start();
    const Matrix<float> values = upload(golden["start"].get<std::vector<float>>(), 4);
    for (Index step = 0; step < std::ssize(golden["gradients"]); ++step) {
      optimiser.step({values, upload(golden["gradients"][step].get<std::vector<float>>(), 4)},
                     {0, 1}, 0.1, step);
      EXPECT_TRUE(close(fetch(values), golden[name][step].get<std::vector<double>>(), 1e-5))
          << name << ", step " << step;
    }
  }
}

TEST_F(OptimisersTest, EverySchedulesRatesArePyTorchs) {
  using Kind = Schedule::Kind;
  const std::vector<double> losses = golden["losses"];
  const auto count = std::ssize(losses);
  for (const auto& [name, schedule] : {std::pair{"step", Schedule{Kind::step, 3, 0.5}},
                                       {"cosine", {.kind = Kind::cosine, .final_rate = 0.01}},
                                       {"plateau", {Kind::plateau, 1, 0.5, 0.03}},
                                       {"flat_decay", {Kind::flat_decay}},
                                       {"warmup", {.warmup = 0.4}}}) {
    for (Index i = 0; i < count; ++i) {
      const double rate = schedule.rate(0.1, i, count, {losses.begin(), losses.begin() + i});
      EXPECT_NEAR(rate * schedule.warmth(i, count) / golden[name][i].get<double>(), 1, 1e-9)
          << name << ", epoch " << i;
    }
  }
}

}  // namespace
}  // namespace edgestep::test
