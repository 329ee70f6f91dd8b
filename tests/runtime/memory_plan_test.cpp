#include <gmock/gmock.h>

#include "runtime/memory_plan.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(MemoryPlanTest, AddsUpByPurposeAndSharesScratch) {
  MemoryPlan plan;
  const Buffer<float> table = plan.reserve<float>("tables", 10, 3);
  const SharedScratch scratch = plan.reserve_scratch(512);
  plan.reserve<double>("tables", 2);
  plan.reserve_scratch(256);
  EXPECT_THAT(plan.bytes_by_purpose(), ElementsAre(Pair("tables", 136), Pair("scratch", 512)));
  EXPECT_EQ(plan.total_bytes(), 648);
  EXPECT_EQ(table.view().data, nullptr);
  EXPECT_THROW(scratch.get().take<char>(513), Error);
}

}  // namespace
}  // namespace edgestep::test
