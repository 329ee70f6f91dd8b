#include "embedding/ranking/explanations.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"

namespace edgestep {
namespace {

/// A source's targets are explained this many at a time, which bounds the memory of their parts.
constexpr Index targets_at_once = 32;

/// Finds the reasons for some targets of one source.
struct Explainer {
  const Sources& sources;
  Index source;
  View<const Node> targets;
  std::vector<float> product_parts;  ///< [arcs out, targets]

  Index arcs_out() const { return sources.out.length(source); }
  Index arcs() const { return arcs_out() + sources.in.length(source); }

  /// Adds the neighbour for which `worth(arc, target)` is largest, for each target.
  template <class Worth>
  void choose(Index count, const Worth& worth, std::vector<Node>& reasons) const {
    for (Index target = 0; target < targets.size; ++target) {
      Node& reason = reasons.emplace_back(no_node);
      double most = -INFINITY;
      for (Index arc = 0; arc < count; ++arc) {
        const double own = worth(arc, target);
        if (own <= most) continue;
        most = own;
        reason = arc < arcs_out() ? sources.out.nodes_of(source)[arc]
                                  : sources.in.nodes_of(source)[arc - arcs_out()];
      }
    }
  }

  void by_product(std::vector<Node>& reasons) const {
    choose(
        arcs_out(),
        [&](Index arc, Index target) { return product_parts[arc * targets.size + target]; },
        reasons);
  }

  void by_blend(const LinkModel& model, const SignalMeter& meter, Matrix<const float> signals,
                float* marks, std::vector<Node>& reasons) const {
    const Index routes = std::ssize(routes_of(model.graph()));
    std::vector<float> values(routes * arcs() * targets.size);
    const Matrix<float> parts = as_matrix(view_of(values), routes * arcs(), targets.size);
    for (Index route = 0; route < routes; ++route)
      meter.walker().split(route, source, targets, marks,
                           parts.with_rows({route * arcs(), arcs()}));

    std::vector<float> rest(signals.columns);
    const auto loss_without = [&](Index arc, Index target) {
      std::copy_n(signals.row(target), signals.columns, rest.begin());
      if (arc < arcs_out()) {
        rest[product_signal] -= product_parts[arc * targets.size + target];
        meter.subtract_factors(source, arc, targets[target], rest.data());
      }
      for (Index route = 0; route < routes; ++route)
        rest[first_route_signal + 2 * route] *= 1 - parts(route * arcs() + arc, target);
      meter.derive(source, targets[target], rest.data());
      return -score_signals(model, sources, source, targets[target], rest.data());
    };
    choose(arcs(), loss_without, reasons);
  }
};

}  // namespace

Reasons explain(const LinkModel& model, const FoldInOf& fold_in_of, const Sources& sources,
                const BestRows& best, SignalMeter* meter) {
  std::vector<std::vector<Node>> targets(sources.size());
  std::vector<const FoldIn*> fold_ins;
  std::vector<Node> needed = sources.out.nodes;
  for (Index source = 0; source < sources.size(); ++source) {
    for (const ScoredRow target : best[source]) targets[source].push_back(target.row);
    needed.insert(needed.end(), targets[source].begin(), targets[source].end());
    fold_ins.push_back(&fold_in_of(sources.sides[source]));
  }
  const NodeRows rows(model, NodeTable::embeddings, std::move(needed));

  Reasons reasons(sources.size());
  const auto explain_one = [&](Index source, View<const Node> all, Matrix<const float> signals,
                               float* marks) {
    for (Index first = 0; first < all.size; first += targets_at_once) {
      const View<const Node> some = all.part(first, std::min(targets_at_once, all.size - first));
      const Explainer explainer{sources, source, some,
                                fold_ins[source]->split(sources.out, source, some, rows)};
      if (meter == nullptr) {
        explainer.by_product(reasons[source]);
      } else {
        explainer.by_blend(model, *meter, signals.with_rows({first, some.size}), marks,
                           reasons[source]);
      }
    }
  };
  if (meter != nullptr) {
    meter->measure_with_marks(targets, explain_one);
  } else {
    parallel_each(sources.size(), 1, [&](Index source) {
      explain_one(source, view_of(targets[source]), {}, nullptr);
    });
  }
  return reasons;
}

}  // namespace edgestep
