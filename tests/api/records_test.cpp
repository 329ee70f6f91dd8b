#include "run/config/records.h"

#include <fmt/format.h>

#include <set>

#include "edge_conv/config/network_config.h"
#include "embedding/embedding_config.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

/// Keys and their values, which are spelt as edgestep writes them.
using Typed = std::map<std::string, std::string>;

Typed operator+(Typed first, const Typed& second) {
  for (const auto& [key, value] : second) first[key] = value;
  return first;
}

/// Each text of `expected` must stand at the same place in `found`, which may hold more.
void expect_within(const Value& expected, const Value* found, const std::string& key) {
  ASSERT_NE(found, nullptr) << key << " is lost";
  EXPECT_EQ(found->text, expected.text) << key;
  if (expected.kind == Value::Kind::list) {
    ASSERT_EQ(found->items.size(), expected.items.size()) << key;
  }
  for (std::size_t i = 0; i < expected.items.size(); ++i) {
    const Value& item = expected.items[i];
    expect_within(item, item.key.empty() ? &found->items[i] : find_setting(*found, {}, item.key),
                  key + '.' + item.key);
  }
}

/// Some keys exclude others, so it takes several runs to move every key off its default.
template <class Read>
void expect_every_key_recorded(const std::vector<KeyReference>& keys, const Read& read,
                               const std::vector<Typed>& runs) {
  std::set<std::string> unmoved;
  for (const KeyReference& key : keys) unmoved.insert(key.name);
  unmoved.erase("format_version");  // A record always has the latest.
  for (const Typed& run : runs) {
    std::vector<Value> assignments;
    for (const auto& [key, value] : run)
      assignments.push_back(parse_assignment(fmt::format("{}={}", key, value)));
    const Value record = parse_yaml(to_yaml(read(Command::train, {}, assignments)), "the record");
    EXPECT_NO_THROW(read(Command::train, record, {}));
    EXPECT_EQ(to_yaml(upgrade_record(record).settings), to_yaml(record));
    for (const Value& given : assignments)
      expect_within(given, find_setting(record, {}, given.key), given.key);

    for (const KeyReference& key : keys) {
      const std::size_t bracket = key.name.find("[].");
      const Value* features = find_setting({}, assignments, key.name.substr(0, bracket));
      std::vector<const Value*> values{find_setting({}, assignments, key.name)};
      for (std::size_t i = 0;
           bracket != std::string::npos && features && i < features->items.size(); ++i)
        values.push_back(find_setting(features->items[i], {}, key.name.substr(bracket + 3)));
      for (const Value* value : values) {
        if (value != nullptr && to_yaml(*value) != key.default_value) unmoved.erase(key.name);
      }
    }
  }
  EXPECT_THAT(unmoved, testing::IsEmpty()) << "set these keys in this test";
}

const Typed run_keys{
    {"run",
     "{output: /o, device: 'cuda:1', precision: tf32, threads: 3, memory_limit: 1000B, trace: true,"
     " rank_timeout: 5, checkpoint_seconds: 7, checkpoint_epochs: 2, time_limit: 9}"}};

TEST(RecordTest, EveryKeyOfAnEmbeddingIsFoundAgain) {
  const std::string table =
      "header: true, delimiter: ',', skip: 2, comments: false, encoding: cp437";
  const std::string pairs = table + ", source: 'null', target: b, dataset: d, ids: i";
  const Typed common = run_keys + Typed{{"model.kind", "watch_your_step"}};
  const Typed from_files{
      {"data", "{edges: {file: '/a: #b', weight: w, time: t, decimal: comma, verbatim: true, " +
                   pairs + "}, directed: true, weighted: true, duplicates: sum, bipartite: true}"},
      {"model",
       "{dimension: 6, hops: 3, attention: learned, objective: reference, method: exact, "
       "positive_weight: 3, attention_penalty: 4, warm_start: /w, purpose: features, kind: "
       "watch_your_step}"},
      {"train",
       "{epochs: 7, slices: 5, walks: 1.5, negatives: 3, optimiser: adamw, learning_rate: 0.5, "
       "weight_decay: 0.25, seed: 11}"},
      {"evaluate.links.edges", "{file: /e, " + pairs + '}'},
      {"evaluate.links.non_edges", "{file: /n, " + pairs + '}'},
      {"evaluate.labels",
       "{file: /l, node: n, label: l, dataset: d, side: target, validation: 0.5, verbatim: true, " +
           table + '}'}};
  const Typed from_points{
      {"data", "{points: {file: /p, dataset: d, ids: i}, directed: true}"},
      {"graph", "{k: 4, self: true, coordinates: '1:3', metric: cosine, search: exact}"},
      {"evaluate", "{links: {holdout: 0.25}, recall_at: 7, refit: false, folds: 3}"}};
  // The spectral method refuses the keys of `run` that count epochs.
  const Typed spectral{
      {"data.edges.file", "/a"},
      {"data.attributes",
       "{file: /f, dataset: d, id: i, columns: [a], categories: [a], side: target, decimal: "
       "comma, " +
           table + '}'},
      {"run.output", "/o"},
      {"model", "{kind: watch_your_step, method: spectral, region_hops: 7, warm_start: /w}"}};
  const Typed by_time{
      {"data.edges", "{file: /a, time: t}"},
      {"data.attributes", "{file: /f, ids: i}"},
      {"model.start", "spectral"},
      {"model.hop_decay", "0.5"},
      {"evaluate", "{links: {latest: 0.25, per_node: true}, recall_nodes: all, seed: 4}"}};
  expect_every_key_recorded(
      embedding_keys(Command::train),
      [](Command command, const Value& document, const std::vector<Value>& assignments) {
        return resolve(read_embedding_config(command, document, assignments), {});
      },
      {common + from_files, common + from_points, common + by_time, spectral});
}

TEST(RecordTest, EveryKeyOfAClassifierIsFoundAgain) {
  const Typed common = run_keys + Typed{{"model.kind", "edge_conv"}};
  const Typed plain = common + Typed{{"data.files", "[/a, /b]"},
                                     {"data.features", "[{dataset: x}]"},
                                     {"data.labels", "{per_file: true}"}};
  const Typed with_neighbours{
      {"data.offsets", "o"},
      {"data.closing_offset", "true"},
      {"data.features",
       "[{dataset: a, columns: '2:5', rows: {dataset: r, columns: [1]}, file: /t, centre: true, "
       "scale: [1, 2, 3], shift: 4}, {dataset: b, one_hot: [1, 4]}, {formula: 'a > 1 ? b : c', "
       "clip: [0, 1], name: n}]"},
      {"data.check", "as_read"},
      {"data.standardise", "true"},
      {"data.split", "[0.75, 0.25, 0]"},
      {"data.split_seed", "5"},
      {"graph", "{k: 4, self: true, dynamic: [0, 1], coordinates: {dataset: p, centre: true}}"},
      {"model",
       "{kind: edge_conv, widths: [[4, 5], [6]], activation: leaky_relu, negative_slope: 0.25, "
       "aggregation: sum, activate: outputs, bias: false, batch_norm: true, input_norm: true, "
       "shortcut: true, concatenate: true, node_widths: [7], pooling: [max, min], plain_last: "
       "true, weights: {file: /w, layout: pyg, head: new, settings: new}, "
       "head: {widths: [8], batch_norm: true, dropout: 0.5}}"},
      {"train",
       "{epochs: 3, batch_size: 5, optimiser: sgd, learning_rate: 0.5, weight_decay: 0.25, "
       "momentum: 0.75, schedule: step, step_epochs: 2, step_factor: 0.5, class_weights: [1, 2], "
       "label_smoothing: 0.125, patience: 4, seed: 6, "
       "augment: {subset: 9, rotate: 0, invariant: [a], scale: [0.5, 2], shift: 3, jitter: 0.25}}"},
      {"evaluate",
       "{folds: 3, refit: false, efficiencies: [0.25], same_unit: true, weighted: false}"}};
  const Typed by_ids{{"data.graph_ids", "{dataset: g, columns: [0]}"},
                     {"data.labels",
                      "{dataset: y, columns: [-1], graph_ids: {dataset: i, columns: [2]}, "
                      "map: {-1: 'null', 2: 'a, b'}, classes: ['null', 'a, b'], ignore: [7]}"},
                     {"data.edges", "{dataset: e, offsets: f, numbering: graph}"},
                     {"data.split", "{file: /s}"}};
  const Typed of_nodes{{"data.split", "{train: [/a], test: [/b]}"},
                       {"data.features", "[{dataset: x}]"},
                       {"data.graph_features", "[{dataset: g}]"},
                       {"data.targets", "[{dataset: y, ignore: [nan, -1], name: n}]"},
                       {"data.per_node", "true"},
                       {"data.standardise_targets", "false"},
                       {"data.sample_weights", "{dataset: w}"},
                       {"data.select", "e > 1"},
                       {"data.select_nodes", "x > 1"},
                       {"data.max_nodes", "{count: 5, by: random}"},
                       {"data.keep", "[e]"},
                       {"data.unpadded", "true"},
                       {"data.row_by_row", "true"},
                       {"data.formulas_in_float64", "true"},
                       {"graph.k", "3"},
                       {"graph.pad", "true"},
                       {"graph.homophily", "[0]"},
                       {"model.node_context", "true"},
                       {"train.loss", "huber"}};
  const Typed with_outputs{
      {"data.files", "[/a]"},
      {"data.features", "[{dataset: x}]"},
      {"data.outputs",
       "[{name: a, labels: {formula: y > 1}}, {name: b, targets: [{dataset: z}], loss: huber, "
       "weight: 0.5}]"}};
  expect_every_key_recorded(
      network_keys(Command::train), read_network_config,
      {common + with_outputs, plain + Typed{{"data.labels", "{formula: y > 1}"}},
       plain + Typed{{"data.labels", "{datasets: [a, b]}"}}, plain + with_neighbours,
       common + of_nodes, plain + by_ids,
       plain + Typed{{"data.counts", "n"},
                     {"data.standardise", "geometric"},
                     {"train",
                      "{optimiser: ranger, epsilon: 0.25, head_rate: 50, graphs_per_epoch: 9, "
                      "schedule: flat_decay, final_rate: 0.001, warmup: 0.5}"}},
       plain + Typed{{"data.mask", "{dataset: m, columns: [3]}"}},
       common + Typed{{"data.tu", "/t"}}});
}

std::vector<std::string> differing_keys(const std::string& before, const std::string& after) {
  std::vector<std::string> keys;
  for (const Difference& difference : find_differences(
           embedding_traits(), upgrade_record(parse_yaml("format_version: 1\n" + before, "")),
           parse_yaml(after, "")))
    keys.push_back(difference.key);
  return keys;
}

TEST(RecordTest, AKeyThatAReleaseLostIsNoDifferenceButOneThatWasNotSetIs) {
  const std::string now =
      "evaluate: {seed: 1, recall_at: 20, recall_nodes: 1000, links: {holdout: 0.1}}\nmodel: "
      "{purpose: "
      "links}\ntrain: {seed: 1}";
  EXPECT_THAT(differing_keys("train: {seed: 0}", now),
              testing::ElementsAre("evaluate.seed", "train.seed"));
  EXPECT_THAT(differing_keys("evaluate: {recall_at: 20}\ntrain: {seed: 1}", now),
              testing::ElementsAre("evaluate.links.holdout"));
}

TEST(RecordTest, AResumedRunInheritsWhatTheUserLeavesOutButNoPathAndNoResource) {
  const Record record{parse_yaml(
      "data: {edges: {file: /old/g, skip: 2}}\nmodel: {dimension: 8, hops: 3, warm_start: /w}\n"
      "train: {epochs: 7, walks: 5}\nevaluate: {labels: {file: /l, skip: 1}}\nrun: {threads: 3}",
      "")};
  const Settings given{parse_yaml("data: {edges: g}\nmodel: {hops: auto}\ntrain.epochs: 9", ""),
                       {parse_assignment("model.dimension=4")}};
  Typed inherited;
  for (const Value& value : inherit_settings(embedding_keys(Command::train), given, record))
    inherited[value.key] = value.text;
  EXPECT_EQ(inherited,
            (Typed{{"data.edges.skip", "2"}, {"model.hops", "3"}, {"train.walks", "5"}}));
}

}  // namespace
}  // namespace edgestep::test
