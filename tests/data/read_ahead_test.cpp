#include "data/read_ahead.h"

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

namespace edgestep::test {
namespace {

/// Takes the numbers below `end` through a ReadAhead, where preparing any from `bad` on throws.
struct Counting {
  void run(Index threads, Index end, Index bad = INT64_MAX) {
    std::vector<Index> slots(ReadAhead::slots_for(threads));
    const auto choose = [&](Index slot) { return (slots[slot] = chosen++) < end; };
    const auto prepare = [&](Index slot) {
      if (slots[slot] >= bad) throw std::runtime_error(std::to_string(slots[slot]));
      if (slots[slot] % 7 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    };
    for (ReadAhead ahead(threads, {choose, prepare}); const auto slot = ahead.next();
         ahead.release()) {
      EXPECT_LE(chosen - std::ssize(taken), std::ssize(slots));
      taken.push_back(slots[*slot]);
    }
  }

  std::atomic<Index> chosen = 0;
  std::vector<Index> taken;
};

TEST(ReadAheadTest, PiecesComeInOrderAndOnlyAFewAreAhead) {
  std::vector<Index> expected(300);
  std::iota(expected.begin(), expected.end(), 0);
  for (const Index threads : {0, 1, 7}) {
    Counting counting;
    counting.run(threads, 300);
    EXPECT_EQ(counting.taken, expected);
  }
}

TEST(ReadAheadTest, TheFirstErrorComesAfterAllThePiecesBeforeIt) {
  for (const Index threads : {0, 7}) {
    Counting counting;
    EXPECT_THAT([&] { counting.run(threads, 300, 50); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("50")));
    EXPECT_EQ(counting.taken.size(), 50);
  }
}

TEST(ReadAheadTest, TheCallersThreadPreparesNothing) {
  std::atomic<bool> prepared_here = false;
  const std::thread::id caller = std::this_thread::get_id();
  ReadAhead endless(
      2, {[](Index) { return true; },
          [&](Index) { prepared_here = prepared_here || std::this_thread::get_id() == caller; }});
  for (int i = 0; i < 100; ++i, endless.release()) ASSERT_TRUE(endless.next());
  EXPECT_FALSE(prepared_here);
}

}  // namespace
}  // namespace edgestep::test
