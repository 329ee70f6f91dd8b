#include "edge_conv/files/model_file.h"

#include "edge_conv/config/network_config.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

using ModelFileTest = FolderTest;

auto fields_of(const Output& output) {
  return std::tuple(output.name, output.level, output.loss->name, output.columns,
                    output.are_numbers);
}

TEST_F(ModelFileTest, EveryLossAndLevelComesBackWithTheRestOfTheModel) {
  for (const Loss& loss : all_losses()) {
    for (const Level level : {Level::graph, Level::node}) {
      const bool as_numbers = loss.kind == OutputKind::classes && level == Level::node;
      const Output output{"kind", level, &loss,
                          as_numbers ? std::vector<std::string>{"7", "-1"}
                                     : std::vector<std::string>{"東 \"a\",", "0😀"},
                          as_numbers};
      const StoredModel model{
          "é: <&#>",    1,
          {{output}},   {{"w", {{2, 1, 2}, {1e-30F, -2, 0.1F, 3}}}, {"none", {{3, 0}, {}}}},
          {{0.1}, {3}}, level == Level::node};
      write_model(path("m.h5"), model, {});
      const StoredModel found = read_model(path("m.h5"));
      const auto parts = [](const StoredModel& one) {
        return std::tie(one.settings, one.weights.at("w").shape, one.weights.at("w").values,
                        one.weights.at("none").shape, one.standardisation.mean, one.closing_offset);
      };
      EXPECT_EQ(parts(found), parts(model));
      EXPECT_EQ(fields_of(found.outputs.list.at(0)), fields_of(output));
    }
  }
}

TEST_F(ModelFileTest, AnOutputThatCannotBeRightIsRefused) {
  const Loss unknown{"hinge", OutputKind::classes};
  write_model(path("m.h5"), {"", 1, {{{"", Level::graph, &unknown, {"a", "b"}}}}}, {});
  EXPECT_THAT([&] { read_model(path("m.h5")); }, is_refused_with("with the loss 'hinge'"));

  const StoredModel of_nodes{
      "model.kind: edge_conv", 1, {{{"", Level::node, find_loss("mse"), {"a"}}}}};
  EXPECT_THAT([&] { read_model_settings(of_nodes, ""); },
              is_refused_with("data.per_node contradicts the model's outputs"));
}

TEST_F(ModelFileTest, ReleasedModelsGetTheirListOfOutputs) {
  for (const auto& [run, level, loss] : {std::tuple{"b406864/folds", Level::graph, "cross_entropy"},
                                         {"bd11a55/node_classes", Level::node, "cross_entropy"},
                                         {"bd11a55/node_numbers", Level::node, "mse"},
                                         {"bd11a55/direction", Level::graph, "direction"}}) {
    const StoredModel model =
        read_model(source_folder() / "tests/release" / run / "finished/model.h5");
    EXPECT_EQ(model.outputs.level(), level) << run;
    EXPECT_EQ(model.outputs.list.at(0).loss->name, loss) << run;
  }
}

}  // namespace
}  // namespace edgestep::test
