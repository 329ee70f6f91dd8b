#include <gmock/gmock.h>

#include "data/splits/folds.h"

namespace edgestep::test {
namespace {

TEST(FoldsTest, EachFoldGetsItsShareOfEachClass) {
  std::vector<int> classes(50);
  for (int i = 0; i < 10; ++i) classes[5UL * i] = 1;
  const std::vector<int> folds = stratified_folds(view_of(classes), 5, 0);
  int counts[5][2] = {};
  for (int i = 0; i < 50; ++i) ++counts[folds[i]][classes[i]];
  EXPECT_THAT(counts, testing::Each(testing::ElementsAre(8, 2)));
}

}  // namespace
}  // namespace edgestep::test
