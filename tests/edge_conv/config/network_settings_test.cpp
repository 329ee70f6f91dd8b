#include "edge_conv/config/network_settings.h"

#include "support/files.h"

namespace edgestep::test {
namespace {

NetworkConfig asked_for(const std::string& keys) {
  return read_network_config(Command::train,
                             parse_yaml("{data.files: /a.h5, data.features: [x], graph.k: 3, "
                                        "model.kind: edge_conv, run.output: /run, " +
                                            keys + "}",
                                        "test"),
                             {});
}

/// Five features, two of which are the coordinates.
NetworkSettings resolved(const std::string& keys, Index bytes = 0) {
  const NetworkConfig asked = asked_for(keys);
  const Output output{
      "", asked.data.truth_level, &loss_of(asked.data.unnamed_output), {"a", "b", "c"}};
  return resolve_settings(asked, {asked.data, {{output}}, 5, 0, 2, {1, 4}, bytes});
}

TEST(NetworkSettingsTest, TheDataDecidesOnlyWhatTheUserLeftOpen) {
  constexpr Index limit = Index{128} << 20;
  EXPECT_EQ(resolved("data.labels: y", limit).check, DataCheck::first);
  EXPECT_EQ(resolved("data.labels: y", limit + 1).check, DataCheck::as_read);
  EXPECT_EQ(resolved("data.labels: y, data.check: first", limit + 1).check, DataCheck::first);
  EXPECT_THAT(resolved("data.labels: y").data.unnamed_output.labels.classes,
              testing::ElementsAre("a", "b", "c"));
  EXPECT_THAT(resolved("data.targets: y").data.unnamed_output.labels.classes, testing::IsEmpty());
}

TEST(NetworkSettingsTest, ARotationMustFitTheCoordinates) {
  EXPECT_THAT(
      resolved("data.labels: y, train.augment.rotate: 2").training.augmentation.feature_columns,
      testing::ElementsAre(1, 4));
  EXPECT_THAT([] { resolved("data.labels: y, train.augment.rotate: 0"); },
              is_refused_with("graph.coordinates has 2 columns"));
}

TEST(NetworkSettingsTest, ColumnsAreTaggedByTheirKeyAndTargetsByTheirLevel) {
  const std::string keys =
      "data.targets: [y], data.graph_features: [g], data.sample_weights: w, graph.coordinates: p";
  const GraphSetSource of_nodes = asked_for(keys + ", data.per_node: true").data;
  for (const auto& [tag, dataset] : {std::pair{tag::node_features, "x"},
                                     {tag::coordinates, "p"},
                                     {tag::node_targets, "y"},
                                     {tag::graph_features, "g"},
                                     {tag::sample_weights, "w"}})
    EXPECT_EQ(of_nodes.list(tag).at(0).values.dataset, dataset);
  EXPECT_EQ(of_nodes.columns.size(), 5);
  EXPECT_EQ(asked_for(keys).data.list(tag::graph_targets).at(0).values.dataset, "y");
}

TEST(NetworkSettingsTest, KeysOfTwoLayoutsAreRefused) {
  for (const auto& entry :
       {std::pair{"data.closing_offset: true, data.graph_ids: i", "needs data.offsets"},
        {"data.closing_offset: false", "needs data.offsets"},
        {"data.mask.columns: 1", "data.mask needs a dataset"},
        {"data.graph_ids: i, data.mask: m", "cannot be used with data.graph_ids"}})
    EXPECT_THAT([&] { asked_for(std::string("data.labels: y, ") + entry.first); },
                is_refused_with(entry.second));
  EXPECT_TRUE(std::holds_alternative<ByIds>(
      asked_for("data.labels: y, data.closing_offset: auto, data.graph_ids: i").data.layout));
}

}  // namespace
}  // namespace edgestep::test
