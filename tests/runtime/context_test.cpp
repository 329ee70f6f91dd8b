#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "base/parallel.h"
#include "runtime/context.h"
#include "runtime/limits.h"

namespace edgestep::test {
namespace {

/// Returns 1 if so many threads are here at once.
int meet(std::atomic<int>& arrived, int count) {
  ++arrived;
  for (int wait = 0; wait < 3000 && arrived < count; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return arrived == count ? 1 : 0;
}

TEST(ContextTest, SevenThreadsRunAtOnceWhateverTheCores) {
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  Context().with_threads(7).execute(
      [&] { parallel_each(7, 1, [&](Index) { met += meet(arrived, 7); }); });
  EXPECT_EQ(met, 7);
}

TEST(ContextTest, AJobOnOneThreadDoesNotHoldBackAnother) {
  if (cores_by_affinity() < 2) GTEST_SKIP() << "there is one core";
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  Context().with_threads(1).execute([&] {
    std::jthread([&] {
      Context().with_threads(2).execute(
          [&] { parallel_each(2, 1, [&](Index) { met += meet(arrived, 2); }); });
    }).join();
  });
  EXPECT_EQ(met, 2);
}

}  // namespace
}  // namespace edgestep::test
