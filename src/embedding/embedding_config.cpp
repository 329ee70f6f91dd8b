#include "embedding/embedding_config.h"

#include <fmt/format.h>

#include "embedding/attributes/attribute_keys.h"
#include "embedding/input_keys.h"
#include "run/config/point_keys.h"

namespace edgestep {
namespace {

using namespace codec;

using Embedders = std::vector<std::shared_ptr<Embedder>>;

Codec<const Purpose*> purpose_choice() {
  std::vector<std::pair<std::string, const Purpose*>> choices;
  for (const Purpose& purpose : purposes()) choices.emplace_back(purpose.name, &purpose);
  return choice(choices);
}

Codec<std::string> method_choice() {
  std::vector<std::pair<std::string, std::string>> choices;
  for (const auto& embedder : make_embedders()) {
    for (const std::string& method : embedder->traits().methods)
      choices.emplace_back(method, method);
  }
  return choice(choices);
}

Codec<Index> count_or_all() {
  const Codec<Index> count = integer(1);
  return {count.expected + ", or all",
          [=](const Value& value) {
            return lower_case(value.text) == "all" ? INT64_MAX : count.parse(value);
          },
          [=](Index value) { return value == INT64_MAX ? scalar("all") : count.format(value); }};
}

void add_data(Schema& schema, GraphSource& data) {
  add_edge_list(schema, data.edges, data.verbatim);
  schema.add("data.edges.time", data.edges.time, text("a column or array"),
             "Where the edges' times are, as numbers or dates, for evaluate.links.latest.");
  schema.add("data.directed", data.directed, flag(), "Whether an edge leads one way only.");
  schema.add("data.weighted", data.weighted, flag(), "Reads weights from the third column.");
  schema.add("data.duplicates", data.duplicates, duplicates_codec(),
             "A repeated edge keeps its largest weight, or the sum of its weights.");
  schema.add("data.bipartite", data.bipartite, flag(), "Gives each column its own ids.");
}

void check_source(const Schema& schema, const EmbeddingConfig& config) {
  check_point_source(schema, config.points);
  if (!schema.was_given("data.points")) {
    if (!config.data.edges.table.file.empty()) return;
    schema.reject("data.edges", "is missing; it must be a path, unless data.points is given");
  }
  schema.needs("data.weighted", config.data.weighted, false, "data.edges");
  schema.needs("data.bipartite", config.data.bipartite, false, "data.edges");
  schema.needs("data.duplicates", config.data.duplicates != Duplicates::merge, false, "data.edges");
}

void add_model(Schema& schema, EmbeddingConfig& config, Command command) {
  add_model_kind(schema, embedding_traits()).required = command == Command::train;
  schema.add("model.purpose", config.purpose, purpose_choice(),
             "What the embeddings are for. It chooses the defaults, and what tune judges by.");
  schema.add("model.method", config.method, or_auto(method_choice()),
             "sampled estimates the loss in linear time, and exact computes it in quadratic time. "
             "spectral, the default for features, has no loss.");
  schema.add("model.dimension", config.dimension, even_integer(2, 1 << 20),
             "The length of an embedding, which counts its left and right halves.");
  schema.add("model.hops", config.hops, or_auto(integer(1, 1 << 20)),
             "The most steps of a walk: 10, or 5 for the reference objective. Recommendations take "
             "3, or 1 on a bipartite graph. The spectral method smooths over 18.");
  schema.add("model.warm_start", config.warm_start, path(),
             "Earlier embeddings to start from, matched by id.");
}

void add_evaluation(Schema& schema, EvaluationConfig& evaluate) {
  add_pairs(schema, "evaluate.links.edges", evaluate.edges, "Test pairs that are edges.");
  add_pairs(schema, "evaluate.links.non_edges", evaluate.non_edges,
            "Test pairs that are not edges. If left out, they are drawn at random.");
  schema.add("evaluate.links.holdout", evaluate.holdout, or_unset(share()),
             "The share of the graph's edges to test on, in place of given pairs.");
  schema.add("evaluate.links.latest", evaluate.latest, or_unset(share()),
             "The share of the edges to test on, taken from the newest by data.edges.time.");
  schema.add("evaluate.links.per_node", evaluate.per_node, or_unset(flag()),
             "Makes evaluate.links.latest a share of each source's own edges.");
  schema.add("evaluate.recall_at", evaluate.recall.top, integer(0, 10000),
             "The K of the links' recall and nDCG at K; 0 leaves them out.");
  schema.add("evaluate.recall_nodes", evaluate.recall.nodes, count_or_all(),
             "How many nodes those are measured on, as a random sample.");
  schema.add("evaluate.refit", evaluate.refit, flag(),
             "After measuring on a holdout, trains again on all the edges.");
  LabelSource& labels = evaluate.labels;
  schema.add("evaluate.labels.file", labels.table.file, path(), "Nodes' labels, for the probe.");
  schema.add("evaluate.labels.node", labels.node, column_codec(), "The column of nodes.");
  schema.add("evaluate.labels.label", labels.label, column_codec(), "The column of labels.");
  schema.add("evaluate.labels.dataset", labels.dataset, text("a name"),
             "The table, in a database or a folder that has several.");
  add_table(schema, "evaluate.labels", labels.table);
  schema.add("evaluate.labels.verbatim", labels.verbatim, flag(),
             "Accepts labels that look missing or spelt anew, such as NA, or 7.0 beside 7.");
  schema.add("evaluate.labels.side", labels.side, side_codec(),
             "The side of a bipartite graph that the labels are for.");
  schema.add("evaluate.labels.validation", evaluate.validation_labels, or_unset(share()),
             "The share of the labelled nodes that tune judges features by, and the probe leaves "
             "out. tune takes 0.3 if it is not set.");
  schema.add("evaluate.folds", evaluate.folds, integer(2), "The probe's cross-validation folds.");
  schema.add("evaluate.seed", evaluate.seed, seed(),
             "Decides the holdout, its non-edges and the probe's folds.");
}

Schema make_schema(EmbeddingConfig& config, const Embedders& embedders, Command command) {
  Schema schema;
  if (command == Command::train) add_format_version(schema);
  add_data(schema, config.data);
  if (command != Command::walk) {
    add_point_source(schema, config.points);
    add_attributes(schema, config.attributes);
    add_model(schema, config, command);
    for (const auto& embedder : embedders) embedder->add_keys(schema);
  }
  schema.add("train.seed", config.seed, seed(), "Decides everything random but the test.");
  if (command != Command::walk) add_evaluation(schema, config.evaluate);
  if (command == Command::train) add_run_folder(schema, config.run).required = true;
  add_resources(schema, config.run, "Refuses a job that would need more on its device.");
  if (command == Command::train) add_checkpoints(schema, config.run);
  return schema;
}

void check_combinations(const Schema& schema, const EmbeddingConfig& config) {
  if (!config.data.edges.weight.empty() && schema.was_given("data.weighted") &&
      !config.data.weighted) {
    schema.reject("data.weighted", "is false, but data.edges.weight is set; remove one");
  }
  for (const std::string key :
       {"evaluate.links.edges", "evaluate.links.non_edges", "evaluate.labels"}) {
    if (schema.was_given(key) && !schema.was_given(key + ".file")) {
      schema.reject(key, "needs a file");
    }
  }
  const bool has_edges = schema.was_given("evaluate.links.edges");
  if (has_edges && config.evaluate.holdout > 0) {
    schema.reject("evaluate.links.holdout", "cannot be used with evaluate.links.edges; keep one");
  }
  if (config.evaluate.latest > 0 && (has_edges || config.evaluate.holdout > 0)) {
    schema.reject("evaluate.links.latest",
                  fmt::format("cannot be used with evaluate.links.{}; keep one",
                              has_edges ? "edges" : "holdout"));
  }
  if (config.evaluate.latest > 0 && config.data.edges.time.empty())
    schema.reject("evaluate.links.latest", "needs data.edges.time");
  schema.needs("evaluate.links.per_node", config.evaluate.per_node, config.evaluate.latest > 0,
               "evaluate.links.latest");
  if (!has_edges && schema.was_given("evaluate.links.non_edges")) {
    schema.reject("evaluate.links.non_edges", "needs evaluate.links.edges");
  }
  if (config.evaluate.labels.side && !config.data.bipartite) {
    schema.reject("evaluate.labels.side", "needs data.bipartite: true");
  }
  check_attributes(schema, config.attributes);
  const LabelSource& labels = config.evaluate.labels;
  for (const AttributeSource& source : config.attributes) {
    const bool has_labels =
        source.table.file == labels.table.file && source.dataset == labels.dataset;
    if (has_labels &&
        (source.columns.empty() || std::ranges::count(source.columns, labels.label) > 0)) {
      schema.reject("data.attributes",
                    "would show the embeddings the labels that they are judged on; list only the "
                    "other columns in data.attributes.columns");
    }
  }
}

/// Takes the method's embedder, and rejects the keys of the others.
void choose_embedder(const Schema& schema, const Embedders& embedders, EmbeddingConfig& config) {
  const std::string method = config.method.emplace(config.method.value_or(config.purpose->method));
  for (const auto& embedder : embedders) {
    const std::vector<std::string> methods = embedder->traits().methods;
    if (std::ranges::count(methods, method) > 0) {
      config.embedder = embedder;
      continue;
    }
    Schema other;
    embedder->add_keys(other);
    for (const KeyReference& key : other.reference()) {
      if (!schema.was_given(key.name)) continue;
      schema.reject(
          key.name,
          fmt::format("has no effect on the {} method; remove it, or set model.method to {}",
                      method, methods.front()));
    }
  }
}

}  // namespace

const ModelTraits& embedding_traits() {
  static const ModelTraits traits{
      .kind = "watch_your_step",
      .tuning_space = "{}",  // The purpose and the embedder choose one.
      .neutral_keys = {"model.warm_start", "data.edges.source", "data.edges.target",
                       "data.edges.weight", "data.edges.header", "data.edges.skip",
                       "data.edges.comments", "data.edges.verbatim", "evaluate.links.edges",
                       "evaluate.links.non_edges", "evaluate.labels.node", "evaluate.labels.label",
                       "evaluate.labels.verbatim"}};
  return traits;
}

EmbeddingConfig read_embedding_config(Command command, const Value& document,
                                      const std::vector<Value>& assignments) {
  EmbeddingConfig config;
  const Embedders embedders = make_embedders();
  Schema schema = make_schema(config, embedders, command);
  schema.read(document, assignments);
  check_source(schema, config);
  choose_embedder(schema, embedders, config);
  check_combinations(schema, config);
  const EmbeddingConfig resolved = resolve(config, {});
  resolved.embedder->check(schema, resolved);
  config.data.knows_sides = schema.was_given("data.bipartite");
  config.data.knows_direction = schema.was_given("data.directed");
  config.data.weighted |= !config.data.edges.weight.empty();
  return config;
}

EmbeddingConfig resolve(EmbeddingConfig asked, const GraphSummary& graph) {
  const std::shared_ptr<Embedder> embedder = asked.embedder->copy();
  embedder->fill_defaults(asked, graph);
  asked.embedder = embedder;
  return asked;
}

std::string to_yaml(EmbeddingConfig config) {
  const Embedders own{config.embedder->copy()};
  return to_yaml(make_schema(config, own, Command::train).write()) + '\n';
}

std::vector<KeyReference> embedding_keys(Command command) {
  EmbeddingConfig defaults;
  const Embedders embedders = make_embedders();
  return make_schema(defaults, embedders, command).reference();
}

}  // namespace edgestep
