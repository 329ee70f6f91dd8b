#include <gmock/gmock.h>

#include <algorithm>

#include "data/generators/events.h"
#include "data/splits/split.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;

TEST(SplitTest, SetsAreSeededStratifiedAndDisjoint) {
  std::vector<int> classes(1100);
  for (std::size_t i = 0; i < classes.size(); ++i)
    classes[i] = i < 900 ? 0 : i < 1000 ? 1 : no_class;
  const Split split = stratified_split(view_of(classes), {0.7, 0.1, 0.2}, 4);
  std::vector<int> uses(classes.size());
  std::vector<Index> counts;
  for (const auto& set : {split.train, split.validation, split.test}) {
    for (const Index graph : set) ++uses[graph];
    counts.push_back(std::ssize(set));
    counts.push_back(
        std::count_if(set.begin(), set.end(), [](Index graph) { return graph >= 900; }));
  }
  EXPECT_THAT(counts, ElementsAre(700, 70, 100, 10, 200, 20));
  EXPECT_EQ(std::count(uses.begin(), uses.begin() + 1000, 1), 1000);
  EXPECT_EQ(stratified_split(view_of(classes), {0.7, 0.1, 0.2}, 4).test, split.test);
  EXPECT_NE(stratified_split(view_of(classes), {0.7, 0.1, 0.2}, 5).test, split.test);
  EXPECT_EQ(stratified_split(view_of(classes), {0, 0, 1}, 4).test.size(), 1000);
}

TEST(EventsTest, EventsHaveTheirAnnouncedNumberOfDistinctSensors) {
  const EventGenerator generator({.events = 30, .min_hits = 0, .max_hits = 300});
  for (Index event = 0; event < generator.events(); ++event) {
    Hits hits;
    generator.append(event, hits);
    EXPECT_EQ(std::unique(hits.sensors.begin(), hits.sensors.end()) - hits.sensors.begin(),
              generator.hit_count(event));
  }
}

}  // namespace
}  // namespace edgestep::test
