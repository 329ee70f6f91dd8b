#include "embedding/evaluation/evaluation_data.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "data/splits/link_split.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

std::vector<Edge> matching_non_edges(const Context& context, const Graph& graph,
                                     const std::vector<Edge>& test_edges, std::uint64_t seed) {
  std::vector<Edge> pairs = draw_non_edges(graph, test_edges, std::ssize(test_edges), seed);
  if (pairs.empty()) {
    throw InputError(
        "every pair of nodes is an edge, so links cannot be evaluated; remove "
        "evaluate.links");
  }
  context.note("drew {} to test against", count_of(std::ssize(pairs), "non-edge"));
  return pairs;
}

std::vector<Edge> read_test_pairs(const Context& context, const EdgeSource& source,
                                  const std::string& key, const NamedGraph& named) {
  std::vector<Edge> pairs = read_pairs(context, source, key, named);
  const Index trained = std::count_if(pairs.begin(), pairs.end(),
                                      [&](Edge pair) { return named.graph.has_edge(pair); });
  if (trained > 0) {
    context.warn("{} has {} among the training edges, which distorts the measurement", key,
                 count_of(trained, "pair"));
  }
  return pairs;
}

LinkSplit split_links(const Context& context, const Graph& graph, double share,
                      std::uint64_t seed) {
  LinkSplit split = hold_out_links(graph, share, seed);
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

}  // namespace

EvaluationData prepare_evaluation(const Context& context, const EvaluationConfig& config,
                                  const NamedGraph& named, std::uint64_t seed) {
  EvaluationData data;
  if (config.holdout > 0) {
    LinkSplit split = split_links(context, named.graph, config.holdout, seed);
    data.links = {std::move(split.held_out)};
    data.without_holdout = std::move(split.training);
  } else if (!config.edges.table.file.empty()) {
    data.links = {read_test_pairs(context, config.edges, "evaluate.links.edges", named)};
  }
  if (data.links) {
    data.links->non_edges =
        config.non_edges.table.file.empty()
            ? matching_non_edges(context, named.graph, data.links->edges, seed)
            : read_test_pairs(context, config.non_edges, "evaluate.links.non_edges", named);
  }

  if (config.labels.table.file.empty()) return data;
  data.labels = read_labels(context, config.labels, named);
  if (data.labels->class_count < 2 || std::ssize(data.labels->nodes) < config.folds) {
    throw InputError(fmt::format(
        "{}: the probe needs two different labels and {} labelled nodes (evaluate.folds), but the "
        "graph's nodes have {} and {}",
        config.labels.table.file.string(), config.folds, data.labels->class_count,
        data.labels->nodes.size()));
  }
  return data;
}

}  // namespace edgestep
