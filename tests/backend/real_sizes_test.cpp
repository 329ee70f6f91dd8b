// The self-test's trials, at a size that fills a card. Small sorts and products take paths of their
// own through NVIDIA's libraries, and a grid of few blocks hides a sum whose order varies.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <set>

#include "backend/self_test/self_test.h"
#include "support/device.h"

namespace edgestep::test {
namespace {

bool have_same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](double x, double y) {
    return std::bit_cast<std::uint64_t>(x) == std::bit_cast<std::uint64_t>(y);
  });
}

bool are_identical(const Trial& a, const Trial& b) {
  return std::equal(a.results.begin(), a.results.end(), b.results.begin(), b.results.end(),
                    have_same_bits);
}

std::vector<Trial> try_on(Backend& backend, Operations group) {
  return run_trials(backend, {group}, real_size_nodes());
}

TEST(RealSizesTest, EveryOperationAgreesWithTheCpu) {
  if (device().is_host()) GTEST_SKIP() << "the device is the CPU";
  // The self-test's tolerance is relative, so here it would pass a node's number that is off by
  // one.
  const std::set<std::string> exact{"build_csr", "transpose",    "walk",     "draw_negatives",
                                    "knn",       "choose_nodes", "assemble", "list_offsets"};
  for (const Operations group : all_operations()) {
    const std::vector<Trial> found = try_on(device(), group);
    const std::vector<Trial> expected = try_on(cpu(), group);
    EXPECT_THAT(find_disagreements(found, expected), testing::IsEmpty());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (!exact.contains(found[i].operation)) continue;
      EXPECT_TRUE(are_identical(found[i], expected[i])) << found[i].operation;
    }
  }
}

TEST(RealSizesTest, EveryOperationGivesTheSameBitsTwice) {
  for (const Operations group : all_operations()) {
    const std::vector<Trial> first = try_on(device(), group);
    const std::vector<Trial> second = try_on(device(), group);
    for (std::size_t i = 0; i < first.size(); ++i)
      EXPECT_TRUE(are_identical(first[i], second[i])) << first[i].operation;
  }
}

}  // namespace
}  // namespace edgestep::test
