#include "run/training/training_progress.h"

#include <gmock/gmock.h>

namespace edgestep::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

std::string show(bool terminal) {
  std::string out;
  {
    TrainingProgress progress(Context({[&](std::string_view text) { out += text; }, terminal}), 100,
                              3000, "node");
    for (Index epoch = 1; epoch <= 100; ++epoch) progress.update({epoch, 0.25, 2});
  }
  return out;
}

TEST(ProgressTest, ALogGetsAFewPlainLines) {
  const std::string log = show(false);
  EXPECT_THAT(log, StartsWith("epoch 1/100  loss 0.25  1,500 nodes/s  3 min 18 s left\n"));
  EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 11);
  EXPECT_EQ(log.find_first_of("\r\x1b"), std::string::npos);
}

TEST(ProgressTest, ATerminalGetsOneLineRedrawn) {
  const std::string screen = show(true);
  EXPECT_EQ(std::count(screen.begin(), screen.end(), '\r'), 100);
  EXPECT_EQ(std::count(screen.begin(), screen.end(), '\n'), 1);
  EXPECT_THAT(screen, EndsWith("3 min 20 s in all\x1b[K\n"));
}

}  // namespace
}  // namespace edgestep::test
