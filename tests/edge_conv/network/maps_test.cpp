#include "edge_conv/network/maps.h"

#include <gmock/gmock.h>

#include "edge_conv/network/architecture.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;

/// Each map's name, then its batch norm's, and "activated" if it is.
std::vector<std::string> spell(const std::vector<LinearMap>& maps) {
  std::vector<std::string> lines;
  for (const LinearMap& map : maps) {
    const bool is_activated = map.activation.kind != Activation::Kind::none;
    lines.push_back(map.name + (map.norm ? ' ' + *map.norm : "") +
                    (is_activated ? " activated" : ""));
  }
  return lines;
}

TEST(MapsTest, ModulesAreNumberedAsInPyTorchsSequential) {
  const NetworkMaps maps = lower_to_maps({{.layers = {8, EdgeNetwork::of({4, 6})},
                                           .batch_norm = true,
                                           .node_widths = {5, 3},
                                           .head = {.widths = {7, 9}, .dropout = {0.5}}}});
  EXPECT_THAT(spell(maps.layers[0].edge_network), ElementsAre("conv1.phi conv1.bn activated"));
  EXPECT_EQ(maps.layers[0].theta, "conv1.theta");
  EXPECT_THAT(spell(maps.layers[1].edge_network),
              ElementsAre("conv2.nn.0 conv2.nn.1 activated", "conv2.nn.3 conv2.nn.4 activated"));
  EXPECT_THAT(spell(maps.node_network),
              ElementsAre("nodes.0 nodes.1 activated", "nodes.3 nodes.4 activated"));
  EXPECT_THAT(spell(maps.head.hidden), ElementsAre("head.0 activated", "head.3 activated"));
}

TEST(MapsTest, OnlyALayerThatDropsChannelsHasAModuleForThat) {
  const NetworkMaps maps = lower_to_maps({{.head = {.widths = {7, 9, 4}, .dropout = {0, 0.5, 0}}}});
  EXPECT_THAT(spell(maps.head.hidden),
              ElementsAre("head.0 activated", "head.2 activated", "head.5 activated"));
}

TEST(MapsTest, APlainLastMapLosesItsNormAndActivationButItsShortcutKeepsItsNorm) {
  const NetworkMaps maps = lower_to_maps({{.layers = {EdgeNetwork::of({4, 6})},
                                           .batch_norm = true,
                                           .shortcut = true,
                                           .plain_last = true}});
  const LayerMaps& layer = maps.layers[0];
  EXPECT_THAT(spell(layer.edge_network),
              ElementsAre("conv1.nn.0 conv1.nn.1 activated", "conv1.nn.3"));
  EXPECT_THAT(spell({layer.shortcut.value()}), ElementsAre("conv1.shortcut.0 conv1.shortcut.1"));
  EXPECT_EQ(layer.activation.kind, Activation::Kind::none);
}

}  // namespace
}  // namespace edgestep::test
