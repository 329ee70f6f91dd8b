#include "embedding/ranking/alike_targets.h"

#include <algorithm>
#include <utility>

namespace edgestep {

AlikeTargets::AlikeTargets(Backend& backend, MemoryPlan& plan, const Graph& graph)
    : most_entries_(graph.nodes * std::min(graph.nodes, most_alike)),
      mirror_(backend, plan, "alike nodes", graph.nodes, most_entries_) {
  plan.count_on_host(most_entries_ * bytes_per_list_entry +
                     graph.nodes * Index{sizeof(Index) + sizeof(Node)});
}

void AlikeTargets::start(const LinkModel::Structure& structure, const WalkStep& to_targets) {
  structure_ = &structure;
  to_targets_ = to_targets;
  list_of_.assign(structure.log_degrees.size(), no_node);
  // Growing by doubling would hold the lists twice for a moment. Untouched pages cost nothing.
  lists_.nodes.reserve(most_entries_);
  lists_.values.reserve(most_entries_);
}

void AlikeTargets::find_lists(View<const Node> targets, Stepper& stepper) {
  const RouteArcs& out = structure_->out();
  const RouteArcs& in = structure_->in();
  const NodeLists sources =
      in.lists.select(targets).scaled(out.inverse_roots).scaled(out.inverse_roots);
  // A target usually reaches itself best, which takes one more place.
  NodeLists reached;
  stepper.step(
      to_targets_, out.lists, sources, [](Index) { return most_alike + 1; }, reached);
  for (Index i = 0; i < targets.size; ++i) {
    const Index end = lists_.offsets.back() + most_alike;
    for (Index at = reached.offsets[i]; at < reached.offsets[i + 1]; ++at) {
      if (reached.nodes[at] != targets[i] && std::ssize(lists_.nodes) < end)
        lists_.add(reached.nodes[at], reached.values[at] * in.inverse_roots[targets[i]]);
    }
    lists_.end_list();
  }
}

void AlikeTargets::find_ahead(const Graph& graph, Stepper& stepper) {
  // Work is counted in arcs, and choosing a list's nodes costs about as much as a thousand do.
  constexpr Index most_work = Index{1} << 28;
  const NodeLists& in = structure_->in().lists;
  const NodeLists& out = structure_->out().lists;
  NodeLists targets;
  Index work = 0;
  for (Node node = 0; node < graph.nodes; ++node) {
    if (!graph.sides.empty() && graph.sides[node] == 0) continue;
    targets.add(node, 1);
    work += 1024;
    for (const Node source : in.nodes_of(node))
      work += std::min(out.length(source), RouteArcs::most_arcs);
    if (work > most_work) return;
  }
  look_up(std::move(targets), stepper);
}

NodeLists AlikeTargets::look_up(NodeLists from, Stepper& stepper) {
  std::vector<Node> missing;
  for (Node& node : from.nodes) {
    if (list_of_[node] == no_node) {
      list_of_[node] = static_cast<Node>(lists_.size() + std::ssize(missing));
      missing.push_back(node);
    }
    node = list_of_[node];
  }
  constexpr Index batch = 1024;
  for (Index first = 0; first < std::ssize(missing); first += batch)
    find_lists(view_of(missing).part(first, std::min(batch, std::ssize(missing) - first)), stepper);
  return from;
}

}  // namespace edgestep
