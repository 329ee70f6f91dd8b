#include <gmock/gmock.h>

#include "base/text.h"

namespace edgestep::test {
namespace {

TEST(TextTest, WritesQuantitiesForPeople) {
  EXPECT_EQ(count_of(1, "edge"), "1 edge");
  EXPECT_EQ(count_of(1497134, "edge"), "1,497,134 edges");
  EXPECT_EQ(format_bytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(format_seconds(185), "3 min 05 s");
  EXPECT_EQ(quote("a\x1b[2J"), "'a\\x1b[2J'");
}

}  // namespace
}  // namespace edgestep::test
