#include "support/device.h"

namespace edgestep::test {
namespace {

/// Graphs of 3, 0, 1 and 2 nodes with k = 2. The sources from 6 on are the graphs' padding.
class PaddingTest : public DeviceTest {
 protected:
  const std::vector<Node> padded{1, 2, 0, 2, 1, 0, 8, 8, 5, 9, 4, 9};
  Neighbours neighbours{.graph_offsets = upload(std::vector<Index>{0, 3, 3, 4, 6}),
                        .offsets = upload(std::vector<Index>{0, 2, 4, 6, 8, 10, 12}),
                        .largest_degree = 2,
                        .unpadded_offsets = upload(std::vector<Index>{0, 2, 4, 6, 6, 7, 8})};
};

TEST_F(PaddingTest, ShortListsEndInTheirGraphsPadding) {
  neighbours.sources = uninitialised<Node>(12);
  device().pad_neighbours(upload(std::vector<Node>{1, 2, 0, 2, 1, 0, 5, 4}), neighbours);
  EXPECT_EQ(fetch(neighbours.sources), padded);
}

TEST_F(PaddingTest, HomophilyCountsOnlyRealEdgesAndIsZeroWithoutAny) {
  neighbours.sources = upload(padded);
  const Matrix<float> features =
      upload(std::vector<float>{7, 0, 7, -0.0F, 5, 0, 0, 0, 3, 1, 3, 2}, 2);
  const Matrix<float> out = blank(6, 2);
  device().homophily(neighbours, {features, upload(std::vector<Index>{1, 0}), out});
  constexpr float third = 1.0F / 3;
  EXPECT_THAT(fetch(out), testing::ElementsAre(1, third, 1, third, 1, third, 0, 0, 0, 1, 0, 1));
}

}  // namespace
}  // namespace edgestep::test
