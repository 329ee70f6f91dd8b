#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "base/parallel.h"
#include "runtime/threads.h"

namespace edgestep::test {
namespace {

TEST(ThreadsTest, SevenThreadsRunAtOnceWhateverTheCores) {
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  with_threads(7, [&] {
    parallel_each(7, 1, [&](Index) {
      ++arrived;
      for (int wait = 0; wait < 3000 && arrived < 7; ++wait) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      met += arrived == 7 ? 1 : 0;
    });
  });
  EXPECT_EQ(met, 7);
}

}  // namespace
}  // namespace edgestep::test
