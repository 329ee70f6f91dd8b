#include "embedding/evaluation/evaluation_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fingerprint.h"
#include "base/random.h"
#include "base/text.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

std::vector<Edge> matching_non_edges(const Context& context, const Graph& graph,
                                     const LinkTest& test, Index count, std::uint64_t seed) {
  std::vector<Edge> pairs = draw_non_edges(graph, test.edges, count, seed, test.known_nodes);
  if (pairs.empty()) {
    throw InputError(
        "every pair of nodes is an edge, so links cannot be evaluated; remove "
        "evaluate.links");
  }
  context.note("drew {} to test against", count_of(std::ssize(pairs), "non-edge"));
  return pairs;
}

LinkSplit split_at_random(const Context& context, const Graph& graph,
                          const EmbeddingConfig& config) {
  const double share = config.evaluate.holdout;
  LinkSplit split = hold_out_links(graph, share, config.evaluate.seed, config.purpose->reciprocals);
  const Index held = std::ssize(split.held_out);
  if (held == 0) {
    throw InputError(
        "no edge can be held out without disconnecting the graph, which has no "
        "cycle; give evaluate.links.edges in place of evaluate.links.holdout");
  }
  if (held < std::llround(share * static_cast<double>(graph.edges.size()))) {
    context.warn(
        "evaluate.links.holdout asks for more edges than can go without disconnecting the graph");
  }
  context.note("holding out {}", count_of(held, "edge"));
  return split;
}

LinkSplit split_each_source_by_time(const Context& context, const EmbeddingConfig& config,
                                    const NamedGraph& named) {
  LinkSplit split = hold_out_latest_per_node(named.listed, named.format.times,
                                             config.evaluate.latest, config.data.duplicates);
  if (split.held_out.empty()) {
    throw InputError(
        "no source has enough edges of different times to hold out a share of them; raise "
        "evaluate.links.latest, check data.edges.time, or remove evaluate.links.per_node");
  }
  context.note("holding out each source's newest edges, {} in all",
               count_of(std::ssize(split.held_out), "edge"));
  return split;
}

LinkSplit split_by_time(const Context& context, const EmbeddingConfig& config,
                        const NamedGraph& named) {
  LinkSplit split = hold_out_latest(named.listed, named.format.times, config.evaluate.latest,
                                    config.data.duplicates);
  if (split.held_out.empty()) {
    throw InputError(
        "no edge is newer than the others, so evaluate.links.latest holds out none; check "
        "data.edges.time");
  }
  context.note("holding out the newest {}", count_of(std::ssize(split.held_out), "edge"));
  return split;
}

/// A node whose edges all come later is unknown to training. Returns how many edges are left.
Index mark_unknown_nodes(const Context& context, const Graph& training, LinkTest& test) {
  test.known_nodes = training.linked_nodes();
  Index unknown = 0;
  for (Edge& edge : test.edges) {
    if (test.known_nodes[edge.source] && test.known_nodes[edge.target]) continue;
    edge = {no_node, no_node};
    ++unknown;
  }
  if (unknown == std::ssize(test.edges)) {
    throw InputError(
        "each of the newest edges has a node that no older edge has, so none can be predicted; "
        "use evaluate.links.holdout in place of evaluate.links.latest");
  }
  if (unknown > 0)
    context.note("leaving out {} with a node that no older edge has",
                 count_of(unknown, "test edge"));
  return std::ssize(test.edges) - unknown;
}

void prepare_links(const Context& context, const EmbeddingConfig& settings, const NamedGraph& named,
                   EvaluationData& data) {
  const EvaluationConfig& config = settings.evaluate;
  LinkTest& test = data.links.emplace();
  test.seed = config.seed;
  if (config.holds_out()) {
    LinkSplit split = split_links(context, settings, named);
    test.edges = std::move(split.held_out);
    data.without_holdout = std::move(split.training);
    // A node that has only attributes has no test edge, so its non-edges would flatter the test.
    if (!settings.attributes.empty() && named.graph.isolated_nodes() > 0)
      test.known_nodes = named.graph.linked_nodes();
  } else {
    EdgeSource edges = config.edges;
    edges.heeds_zeros = true;
    test.edges = read_pairs(context, edges, "evaluate.links.edges", named);
  }
  const Index count = config.latest > 0
                          ? mark_unknown_nodes(context, data.without_holdout.value(), test)
                          : std::ssize(test.edges);
  test.non_edges =
      config.non_edges.table.file.empty()
          ? matching_non_edges(context, named.graph, test, count, settings.evaluate.seed)
          : read_pairs(context, config.non_edges, "evaluate.links.non_edges", named);
}

void check_labels(const EvaluationConfig& config, const NodeLabels& labels,
                  std::string_view whose) {
  if (labels.class_count >= 2 && std::ssize(labels.nodes) >= config.folds) return;
  throw InputError(fmt::format(
      "{}: the probe needs two different labels and {} labelled nodes (evaluate.folds), but {} "
      "have {} and {}",
      config.labels.table.file.string(), config.folds, whose, labels.class_count,
      labels.nodes.size()));
}

void prepare_labels(const Context& context, const EmbeddingConfig& settings,
                    const NamedGraph& named, EvaluationData& data) {
  const EvaluationConfig& config = settings.evaluate;
  const NodeLabels& all = data.labels.emplace(read_labels(context, config.labels, named));
  check_labels(config, all, "the graph's nodes");
  if (config.validation_labels == 0) return;

  std::vector<Index> places(all.nodes.size());
  std::iota(places.begin(), places.end(), 0);
  RandomSequence({settings.evaluate.seed, RandomUse::split}).shuffle(view_of(places));
  const Index aside = std::llround(config.validation_labels * static_cast<double>(places.size()));
  data.validation_labels = all.subset([&](Index i) { return places[i] < aside; });
  data.labels = all.subset([&](Index i) { return places[i] >= aside; });
  check_labels(config, *data.validation_labels, "those of evaluate.labels.validation");
  check_labels(config, *data.labels, "those that evaluate.labels.validation leaves");
  context.note("the probe leaves {} to tune", count_of(aside, "labelled node"));
}

Index fingerprint_of(const EvaluationData& data) {
  Fingerprint pairs;
  if (data.links) pairs.add(data.links->edges).add(data.links->non_edges);
  if (const auto& labels = data.labels) {
    pairs.add(labels->nodes).add(labels->classes);
    for (const std::vector<int>& set : labels->sets) pairs.add(set);
  }
  return pairs.value();
}

}  // namespace

LinkSplit split_links(const Context& context, const EmbeddingConfig& config,
                      const NamedGraph& named) {
  if (config.evaluate.per_node) return split_each_source_by_time(context, config, named);
  if (config.evaluate.latest > 0) return split_by_time(context, config, named);
  return split_at_random(context, named.graph, config);
}

EvaluationData prepare_evaluation(const Context& context, const EmbeddingConfig& config,
                                  const NamedGraph& named) {
  const Activity activity(context, "preparing the evaluation");
  EvaluationData data;
  if (config.evaluate.holds_out() || !config.evaluate.edges.table.file.empty())
    prepare_links(context, config, named, data);
  if (!config.evaluate.labels.table.file.empty()) prepare_labels(context, config, named, data);
  data.fingerprint = fingerprint_of(data);
  if (!config.evaluate.holds_out()) {
    leave_out_leaks(context, config.evaluate, data,
                    {[&](Edge pair) { return named.graph.has_edge(pair); }, "the training edges",
                     "take them out of data.edges, or use evaluate.links.holdout"});
  }
  return data;
}

void leave_out_leaks(const Context& context, const EvaluationConfig& config, EvaluationData& data,
                     const Leak& leak) {
  if (!data.links) return;
  LinkTest& test = *data.links;
  const auto is_known = [](Edge pair) { return std::min(pair.source, pair.target) != no_node; };
  const auto is_leaked = [&](Edge pair) { return is_known(pair) && leak.has(pair); };
  const Index before = std::ssize(test.edges);
  std::ranges::copy_if(test.edges, std::back_inserter(test.leaked_edges), is_leaked);
  const auto leaked = static_cast<Index>(std::erase_if(test.edges, is_leaked) +
                                         std::erase_if(test.non_edges, is_leaked));
  if (leaked == 0) return;
  // Average precision depends on the share of edges among the pairs.
  if (config.non_edges.table.file.empty()) thin_out(test.non_edges, std::ssize(test.edges), before);
  test.leaked_pairs += leaked;
  if (std::ranges::any_of(test.edges, is_known) && std::ranges::any_of(test.non_edges, is_known))
    return context.note("leaving out {} among {}", count_of(leaked, "test pair"), leak.place);
  const std::string cause = fmt::format("no clean test of links is left without the {} among {}",
                                        count_of(leaked, "test pair"), leak.place);
  if (config.needs_clean_pairs) throw InputError(fmt::format("{}; {}", cause, leak.remedy));
  context.note("{}, so none is reported", cause);
  data.links.reset();
}

}  // namespace edgestep
