#include "embedding/embedding_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "embedding/embedders/watch_your_step/watch_your_step_embedder.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

constexpr const char* minimal =
    "data: {edges: g.txt}\nmodel: {kind: watch_your_step}\nrun: {output: out}\n";

class ConfigTest : public FolderTest {
 protected:
  EmbeddingConfig read(const std::string& yaml, const std::vector<std::string>& settings = {}) {
    std::vector<Value> assignments(settings.size());
    std::transform(settings.begin(), settings.end(), assignments.begin(), parse_assignment);
    return read_embedding_config(Command::train, load_yaml(write("sub/c.yaml", yaml)), assignments);
  }

  EmbeddingTraining training_on(Index nodes, const std::vector<std::string>& settings) {
    const EmbeddingConfig config = resolve(read(minimal, settings), {nodes, 3 * nodes});
    return dynamic_cast<const WatchYourStepEmbedder&>(*config.embedder).training(config);
  }
};

TEST_F(ConfigTest, PathsAreRelativeToTheirFileOrToTheWorkingFolder) {
  const EmbeddingConfig config = read(minimal, {"run.output=elsewhere"});
  EXPECT_EQ(config.data.edges.table.file, path("sub/g.txt"));
  EXPECT_EQ(config.run.output, fs::current_path() / "elsewhere");
}

TEST_F(ConfigTest, EachObjectiveBringsItsPublishedSettings) {
  const auto settings = [&](const std::string& objective) {
    const EmbeddingTraining training =
        training_on(100, {"model.objective=" + objective, "model.attention=learned"});
    return std::tuple(training.model.objective.positive_weight,
                      training.model.objective.attention_penalty, training.optimiser,
                      training.learning_rate);
  };
  EXPECT_EQ(settings("balanced"), std::tuple(0.1, 2, OptimiserKind::adamw, 0.05));
  EXPECT_EQ(settings("stellargraph"), std::tuple(80, 0.5, OptimiserKind::adamw, 0.05));
  EXPECT_EQ(settings("reference"), std::tuple(80, 0.1, OptimiserKind::percent_delta, 0.2));
}

TEST_F(ConfigTest, ALargeGraphGetsTheLeanOptimiserWhereItIsAsGood) {
  const auto on = [&](Index nodes, const std::vector<std::string>& settings = {}) {
    const EmbeddingTraining training = training_on(nodes, settings);
    return std::tuple(training.optimiser, training.start, training.epochs);
  };
  const std::tuple small(OptimiserKind::adamw, Start::random, 100);
  EXPECT_EQ(on(249'999), small);
  EXPECT_EQ(on(250'000), std::tuple(OptimiserKind::row_rms, Start::spectral, 25));
  EXPECT_EQ(on(250'000, {"train.epochs=7", "model.start=random"}),
            std::tuple(OptimiserKind::row_rms, Start::random, 7));
  for (const char* setting :
       {"train.optimiser=adamw", "train.learning_rate=0.02", "train.weight_decay=1",
        "model.objective=stellargraph", "data.directed=true", "data.bipartite=true"})
    EXPECT_EQ(on(250'000, {setting}), small) << setting;
  EXPECT_EQ(on(249'999, {"model.purpose=recommendations"}), small);
  EXPECT_EQ(on(250'000, {"model.purpose=recommendations"}),
            std::tuple(OptimiserKind::adamw, Start::random, 12));
}

TEST_F(ConfigTest, ResolvingLeavesWhatWasAskedAndChangesNothingASecondTime) {
  const EmbeddingConfig asked = read(minimal, {"model.purpose=recommendations"});
  const std::string before = to_yaml(asked);
  const EmbeddingConfig dense = resolve(asked, {100, 3000});
  EXPECT_THAT(to_yaml(dense), testing::HasSubstr("walks: 10\n"));  // 30 edges a node, in 3 hops
  EXPECT_EQ(to_yaml(resolve(dense, {1'000'000, 1'000'000})), to_yaml(dense));
  EXPECT_EQ(to_yaml(asked), before);
}

TEST_F(ConfigTest, ReadsValuesAsPeopleTypeThem) {
  const EmbeddingConfig config =
      read(minimal, {"data.directed=Yes", "run.memory_limit=1.5 GB", "run.device=cuda:2",
                     "data.edges={file: g, weight: w, delimiter: tab}"});
  EXPECT_EQ(training_on(100, {"train.learning_rate=1e-3"}).learning_rate, 0.001);
  EXPECT_TRUE(config.data.directed && config.data.weighted);
  EXPECT_EQ(config.run.memory_limit, 1'500'000'000);
  EXPECT_EQ(config.run.device.index, 2);
  EXPECT_EQ(config.data.edges.table.delimiter, '\t');
}

TEST_F(ConfigTest, ReadsAFileAsEditorsSaveIt) {
  const std::string yaml =
      "data:\r\n\u00A0\u00A0edges:\u00A0~/g.txt\r\nmodel: {kind: Watch_Your_Step, hops: 1_0}\r\n"
      "train: {epochs: 1e3}\r\nrun: {output: o, device: CPU, memory_limit: 2G}\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : yaml) utf16 += c == '\xC2' ? "" : std::string{c, '\0'};
  for (const std::string& saved : {"\xEF\xBB\xBF" + yaml, utf16, "```yaml\n" + yaml + "```"}) {
    const EmbeddingConfig config = read(saved);
    EXPECT_EQ(config.data.edges.table.file, fs::path(std::getenv("HOME")) / "g.txt");
    EXPECT_EQ(config.hops, 10);
    EXPECT_EQ(config.embedder->epochs(), 1000);
    EXPECT_EQ(config.run.memory_limit, Index{2} << 30);
  }
}

TEST_F(ConfigTest, AnAssignmentReplacesItsWholeKey) {
  const std::string yaml = minimal + std::string("evaluate: {links: {edges: t}, folds: 3}");
  const EmbeddingConfig config =
      read(yaml, {"evaluate.links={holdout: 0.2}", "evaluate.folds=null"});
  EXPECT_TRUE(config.evaluate.edges.table.file.empty());
  EXPECT_EQ(config.evaluate.holdout, 0.2);
  EXPECT_EQ(config.evaluate.folds, 5);
}

TEST_F(ConfigTest, AnUnknownKeyGetsTheNearestOne) {
  for (const auto& [wrong, right] : {std::pair{"model.dimensoin", "model.dimension"},
                                     {"model.dim", "model.dimension"},
                                     {"model.epochs", "train.epochs"},
                                     {"epochs", "train.epochs"},
                                     {"train.optimizer", "train.optimiser"},
                                     {"evaluation", "evaluate"}}) {
    const std::string setting = std::string(wrong) + "=1";
    EXPECT_THAT([&] { read(minimal, {setting}); },
                is_refused_with(fmt::format("unknown key '{}'; did you mean '{}'?", wrong, right)));
  }
}

TEST_F(ConfigTest, AFaultIsNamedWithItsLine) {
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"train:\n  epohcs: 3", "c.yaml:5: unknown key 'train.epohcs'"},
           {"train:\n  epochs: 2.5", "c.yaml:5: train.epochs must be a whole number from 0"},
           {"train:\n  seed: [1]", "but it is [1]"},
           {"model.dimension: 7", "c.yaml:4: model.dimension must be an even number"},
           {"train: 5", "c.yaml:4: train must be a map"},
           {"run.output: again", "c.yaml:4: run.output is set again"},
           {"run: {threads: 1}", "c.yaml:4: this is not valid YAML: the key 'run' comes twice"},
           {"train:\n\tepochs: 3",
            "c.yaml:5: this is not valid YAML: this line is indented with a tab"},
           {"train: " + std::string(100000, '['),
            "c.yaml:4: this is not valid YAML: it has too many levels"},
           {"a: &a [" + std::string(100000, 'x') +
                "]\nb: &b [*a, *a, *a, *a, *a, *a, *a]\nc: [*b, *b, *b, *b, *b, *b, *b]",
            "4 MiB"},
           {"train: {epochs: 3", "not valid YAML"},
           {"train: &a {x: *a}", "levels"},
           {"---\ntrain: {epochs: 3}", "second document"},
           {"train: {learning_rate: nan}", "must be a number above 0"},
           {"evaluate: {links: {holdout: 0.1, edges: t}}", "keep one"},
           {"evaluate: {links: {non_edges: t}}", "needs evaluate.links.edges"},
           {"evaluate: {labels: {header: true}}", "evaluate.labels needs a file"},
           {"train: {optimiser: percent_delta, weight_decay: 1}", "is for adamw"},
           {"format_version: 3", "format_version must be a whole number from 1 to 2"}}) {
    EXPECT_THAT([&] { read(minimal + fault.first); }, is_refused_with(fault.second));
  }
  EXPECT_THAT([&] { read(","); }, is_refused_with("stray comma"));
  EXPECT_THAT([&] { read(""); }, is_refused_with("c.yaml: model.kind is missing"));
  EXPECT_THAT([&] { read("model: {kind: watch_your_step}\nrun: {output: r}"); },
              is_refused_with("data.edges is missing"));
  EXPECT_THAT([&] { read(minimal, {"train.epochs"}); }, is_refused_with("KEY=VALUE"));
}

TEST_F(ConfigTest, ATimeLimitTakesUnitsOrAClock) {
  for (const auto& [text, seconds] :
       {std::pair{"0.5", 0.5}, {"1e3", 1000}, {"90 min", 5400}, {"2h", 7200}, {"01:02:03", 3723}}) {
    EXPECT_EQ(read(minimal, {std::string("run.time_limit=") + text}).run.time_limit, seconds);
  }
  for (const std::string text : {"0", "soon", "10:30", "3 weeks", "h"}) {
    EXPECT_THAT([&] { read(minimal, {"run.time_limit=" + text}); },
                is_refused_with("such as 90min"))
        << text;
  }
}

}  // namespace
}  // namespace edgestep::test
