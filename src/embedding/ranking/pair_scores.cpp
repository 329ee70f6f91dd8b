#include "embedding/ranking/pair_scores.h"

#include <tbb/parallel_sort.h>

#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "embedding/ranking/route_walker.h"

namespace edgestep {
namespace {

/// The known pairs, grouped by source.
struct PairGroups {
  explicit PairGroups(const std::vector<Edge>& pairs) {
    for (Index i = 0; i < std::ssize(pairs); ++i) {
      if (std::min(pairs[i].source, pairs[i].target) != no_node) order.push_back(i);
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

}  // namespace

void for_each_pair_signals(Backend& backend, const LinkModel& model, const std::vector<Edge>& pairs,
                           const std::function<void(Index, View<const float>)>& visit) {
  const PairGroups groups(pairs);
  const Index sources = std::ssize(groups.sources);
  const Index batch = std::min(sources, RouteWalker::usual_batch);
  const Index width = std::ssize(signal_names(model.graph()));
  const LinkModel::Structure& structure = model.structure();
  MemoryPlan plan;
  RouteWalker walker(backend, plan, model.graph(), batch);
  plan.allocate(backend);
  walker.start(structure.arcs);

  for (Index first = 0; first < sources; first += batch) {
    const Index count = std::min(batch, sources - first);
    walker.walk(view_of(groups.sources).part(first, count));
    parallel_each(count, 16, [&](Index source) {
      const View<const Index> own = groups[first + source];
      std::vector<Node> targets;
      for (const Index pair : own) targets.push_back(pairs[pair].target);
      std::vector<float> values(own.size * width);
      const Matrix<float> signals = as_matrix(view_of(values), own.size, width);
      walker.for_each_signal(source, [&](Index route, Node node, float signal) {
        Index i = std::ranges::lower_bound(targets, node) - targets.begin();
        for (; i < own.size && targets[i] == node; ++i)
          signals(i, first_route_signal + route) = signal;
      });
      for (Index i = 0; i < own.size; ++i) {
        const Edge pair = pairs[own[i]];
        const Edge along = model.leads_back(pair.source) ? Edge{pair.target, pair.source} : pair;
        signals(i, product_signal) = static_cast<float>(model.product(along));
        signals(i, degree_signal) = structure.log_degrees[pair.target];
        visit(own[i], {signals.row(i), width});
      }
    });
  }
}

std::vector<double> score_pairs(Backend& backend, const LinkModel& model,
                                const std::vector<Edge>& pairs) {
  std::vector<double> scores(pairs.size(), NAN);
  const std::vector<double>& blend = model.embeddings().blend;
  if (blend.empty()) {
    parallel_each(std::ssize(pairs), 1024, [&](Index i) {
      if (std::min(pairs[i].source, pairs[i].target) != no_node)
        scores[i] = model.product(pairs[i]);
    });
  } else {
    for_each_pair_signals(backend, model, pairs, [&](Index i, View<const float> signals) {
      scores[i] = std::inner_product(blend.begin(), blend.end(), signals.begin(), 0.0);
    });
  }
  return scores;
}

}  // namespace edgestep
