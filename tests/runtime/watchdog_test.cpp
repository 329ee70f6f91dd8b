#include "runtime/watchdog.h"

#include <gtest/gtest.h>

#include <future>

namespace edgestep::test {
namespace {

using namespace std::chrono_literals;

TEST(WatchdogTest, ItRaisesTheAlarmOnlyWhileArmed) {
  std::promise<void> raised;
  const std::future<void> alarm = raised.get_future();
  Watchdog watchdog(0.001, [&] { raised.set_value(); });
  EXPECT_EQ(alarm.wait_for(50ms), std::future_status::timeout);
  watchdog.set_armed(true);
  EXPECT_EQ(alarm.wait_for(1min), std::future_status::ready);
}

}  // namespace
}  // namespace edgestep::test
