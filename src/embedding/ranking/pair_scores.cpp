#include "embedding/ranking/pair_scores.h"

#include <tbb/parallel_sort.h>

#include <cmath>

#include "base/parallel.h"
#include "embedding/ranking/signals.h"

namespace edgestep {
namespace {

bool is_known(Edge pair) { return std::min(pair.source, pair.target) != no_node; }

/// The known pairs, grouped by source.
struct PairGroups {
  explicit PairGroups(const std::vector<Edge>& pairs) {
    for (Index i = 0; i < std::ssize(pairs); ++i) {
      if (is_known(pairs[i])) order.push_back(i);
    }
    tbb::parallel_sort(order, [&](Index a, Index b) { return pairs[a] < pairs[b]; });
    for (Index i = 0; i < std::ssize(order); ++i) {
      if (i > 0 && pairs[order[i]].source == sources.back()) continue;
      sources.push_back(pairs[order[i]].source);
      offsets.push_back(i);
    }
    offsets.push_back(std::ssize(order));
  }

  /// The numbers of a source's pairs, by rising target.
  View<const Index> operator[](Index group) const {
    return view_of(order).part(offsets[group], offsets[group + 1] - offsets[group]);
  }

  std::vector<Index> order;
  std::vector<Node> sources;
  std::vector<Index> offsets;
};

/// left[u] · right[v], and in an undirected graph the mean of both directions. Embeddings that are
/// scored by their cosine give that.
double product_of(const LinkModel& model, const float* source, const float* target) {
  const Index dimension = model.embeddings().dimension;
  if (model.embeddings().scoring == Scoring::cosine) {
    return dot_product(source, target, dimension) * inverse_length(source, dimension) *
           inverse_length(target, dimension);
  }
  const Index half = dimension / 2;
  const double forward = dot_product(source, target + half, half);
  if (model.graph().directed) return forward;
  return (forward + dot_product(target, source + half, half)) / 2;
}

void multiply_pairs(const LinkModel& model, const std::vector<Edge>& pairs,
                    std::vector<double>& scores) {
  std::vector<Node> needed;
  for (std::size_t i = 0; i < pairs.size() && !model.holds_tables(); ++i) {
    if (is_known(pairs[i])) needed.insert(needed.end(), {pairs[i].source, pairs[i].target});
  }
  const NodeRows rows(model, NodeTable::embeddings, std::move(needed));
  parallel_each(std::ssize(pairs), 1024, [&](Index i) {
    if (is_known(pairs[i]))
      scores[i] = product_of(model, rows[pairs[i].source], rows[pairs[i].target]);
  });
}

void blend_pairs(Backend& backend, const LinkModel& model, const std::vector<Edge>& pairs,
                 std::vector<double>& scores) {
  const PairGroups groups(pairs);
  const Index sources = std::ssize(groups.sources);
  const Index batch = std::clamp<Index>(sources, 1, SignalMeter::usual_batch);
  MemoryPlan plan;
  SignalMeter meter(backend, plan, model.graph(), model.embeddings().dimension, batch);
  plan.allocate(backend);
  meter.start(model);

  for (Index first = 0; first < sources; first += batch) {
    const Index count = std::min(batch, sources - first);
    const Sources some =
        describe_nodes(model, RankBy::blend, view_of(groups.sources).part(first, count));
    meter.walk(some);
    std::vector<std::vector<Node>> targets(count);
    for (Index source = 0; source < count; ++source) {
      for (const Index pair : groups[first + source]) targets[source].push_back(pairs[pair].target);
    }
    meter.measure(targets, [&](Index source, View<const Node>, Matrix<const float> signals) {
      for (Index row = 0; const Index pair : groups[first + source])
        scores[pair] = score_signals(model, some, source, pairs[pair].target, signals.row(row++));
    });
  }
}

}  // namespace

std::vector<double> score_pairs(Backend& backend, const LinkModel& model,
                                const std::vector<Edge>& pairs) {
  std::vector<double> scores(pairs.size(), NAN);
  if (model.embeddings().blend.empty()) {
    multiply_pairs(model, pairs, scores);
  } else {
    blend_pairs(backend, model, pairs, scores);
  }
  return scores;
}

}  // namespace edgestep
