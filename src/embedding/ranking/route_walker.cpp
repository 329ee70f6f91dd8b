#include "embedding/ranking/route_walker.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace edgestep {
namespace {

/// The first nodes of each source's list, without the source itself.
NodeLists best_others(const NodeLists& lists, View<const Node> sources) {
  NodeLists best;
  for (Index i = 0; i < sources.size; ++i) {
    const Index end = best.offsets.back() + RouteWalker::carried;
    for (Index at = lists.offsets[i]; at < lists.offsets[i + 1] && std::ssize(best.nodes) < end;
         ++at) {
      if (lists.nodes[at] != sources[i]) best.add(lists.nodes[at], lists.values[at]);
    }
    best.end_list();
  }
  return best;
}

/// Divides a list by its largest value at a node that is not marked, and caps it at 1.
void turn_into_shares(NodeLists& lists, Index list, const float* marks) {
  const Index first = lists.offsets[list];
  const Index end = lists.offsets[list + 1];
  float largest = 0;
  for (Index at = first; at < end; ++at) {
    if (lists.values[at] > largest && marks[lists.nodes[at]] == 0) largest = lists.values[at];
  }
  for (Index at = first; at < end; ++at)
    lists.values[at] = lists.values[at] >= largest ? 1 : lists.values[at] / largest;
}

bool starts_against_edges(Route route) {
  return route == Route::in || route == Route::in_out || route == Route::in_in;
}

}  // namespace

RouteWalker::RouteWalker(Backend& backend, MemoryPlan& plan, const Graph& graph, Index most_sources)
    : routes_(routes_of(graph)),
      ends_(routes_.size()),
      legs_(routes_.size()),
      // Even one source needs the lists of many alike nodes.
      stepper_(backend, plan, graph.nodes, std::min<Index>(graph.nodes, 1024), kept + carried),
      alike_(backend, plan, graph) {
  const Index ways = graph.has_two_ways() ? 2 : 1;
  const Index arcs = 2 * std::ssize(graph.edges) / ways;
  for (Index way = 0; way < ways; ++way) {
    ways_.push_back({{backend, plan, "graph", graph.nodes, arcs},
                     {backend, plan, "graph", graph.nodes},
                     {backend, plan, "graph", graph.nodes}});
  }
  // Beside the routes' ends, one list is being read and one is being written. The legs' lists come
  // to about as much as one more.
  const Index usual_entries = most_sources * std::min(graph.nodes, kept + arcs / graph.nodes + 1);
  plan.count_on_host(ways * RouteArcs::host_bytes(graph) +
                     (std::ssize(routes_) + 3) * usual_entries * bytes_per_list_entry);
}

void RouteWalker::start(const LinkModel::Structure& structure) {
  for (std::size_t i = 0; i < ways_.size(); ++i) {
    Way& way = ways_[i];
    way.arcs = &structure.arcs[i];
    way.step = {way.lists.show(way.arcs->lists), RouteArcs::most_arcs};
    way.shown_roots = way.roots.show(way.arcs->roots);
    way.shown_inverse_roots = way.inverse_roots.show(way.arcs->inverse_roots);
  }
  WalkStep to_targets = ways_.front().step;
  to_targets.arrivals = ways_.back().shown_inverse_roots;
  alike_.start(structure, to_targets);
}

void RouteWalker::follow(Index route) {
  const Way& out = ways_.front();
  const Way& in = ways_.back();
  const Sources& own = *sources_;
  NodeLists& end = ends_[route];
  std::vector<Leg>& legs = legs_[route];
  legs.clear();
  const auto room = [&](Index i) { return kept + 1 + own.out.length(i); };
  const auto own_targets = [&] { return own.out.scaled(in.arcs->inverse_roots); };
  const auto own_sources = [&] { return own.in.scaled(out.arcs->inverse_roots); };
  const auto along = [&](const Way& way, NodeLists from) {
    stepper_.step(way.step, way.arcs->lists, from, room, end);
    legs.push_back({std::move(from), {}, &way.arcs->lists, way.step.most_arcs, false});
  };
  const auto to_alike = [&](NodeLists from, bool squares, View<const float> arrivals) {
    NodeLists lists = alike_.look_up(from, stepper_);
    stepper_.step({alike_.on_device(), INT64_MAX, squares, arrivals}, alike_.lists(), lists, room,
                  end);
    legs.push_back({std::move(from), std::move(lists.nodes), &alike_.lists(), INT64_MAX, squares});
  };

  switch (routes_[route]) {
    case Route::alike:
      return to_alike(own_targets(), false, in.shown_roots);
    case Route::closest:
      return to_alike(own.out, true, {});
    case Route::peers: {
      WalkStep back = in.step;
      back.arrivals = out.shown_inverse_roots;
      legs.push_back({own_targets(), {}, &in.arcs->lists, back.most_arcs, false});
      stepper_.step(
          back, in.arcs->lists, legs.back().from, [](Index) { return carried + 1; }, end);
      NodeLists peers = best_others(end, view_of(own.nodes));
      for (float& likeness : peers.values) likeness *= likeness;
      return along(out, std::move(peers));
    }
    case Route::two_steps:
      return along(out, own_targets());
    case Route::further: {
      const auto two = std::ranges::find(routes_, Route::two_steps) - routes_.begin();
      legs = legs_[two];
      return to_alike(best_others(ends_[two], view_of(own.nodes)).scaled(in.arcs->inverse_roots),
                      false, in.shown_roots);
    }
    case Route::in:
      end = own.in;
      return;
    case Route::out_in:
      return along(in, own_targets());
    case Route::in_out:
      return along(out, own_sources());
    case Route::in_in:
      return along(in, own_sources());
  }
}

const std::vector<NodeLists>& RouteWalker::walk(const Sources& sources, NodeMarks& marks) {
  sources_ = &sources;
  for (Index route = 0; route < std::ssize(routes_); ++route) follow(route);
  marks.for_each(sources.size(), [&](Index i, float* is_known) {
    const auto mark_known = [&](float mark) {
      if (sources.nodes[i] != no_node) is_known[sources.nodes[i]] = mark;
      for (const Node node : sources.out.nodes_of(i)) is_known[node] = mark;
    };
    mark_known(1);
    for (NodeLists& lists : ends_) turn_into_shares(lists, i, is_known);
    mark_known(0);
  });
  return ends_;
}

/// Each end shares its row of credits among the entries that the leg started from, in proportion to
/// what they brought it. Returns a row for each of the source's entries.
std::vector<float> RouteWalker::Leg::hand_back(Index source, View<const Node> ends,
                                               Matrix<const float> credits, float* marks) const {
  struct Flow {
    Index entry;
    Index end;
    float amount;
  };
  // An end's mark is its place, from 1. There are too few for a float to round that.
  for (Index i = 0; i < ends.size; ++i) marks[ends[i]] = static_cast<float>(i + 1);
  const WalkStep step{
      {view_of(arcs->offsets), view_of(arcs->nodes), view_of(arcs->values)}, most_arcs, squares};
  std::vector<Flow> flows;
  std::vector<float> totals(ends.size);
  for (Index entry = 0, at = from.offsets[source]; entry < from.length(source); ++entry, ++at) {
    const Node list = lists.empty() ? from.nodes[at] : lists[at];
    for (Index arc = arcs->offsets[list], last = step.end_of(list); arc < last; ++arc) {
      if (marks[arcs->nodes[arc]] == 0) continue;
      const auto end = static_cast<Index>(marks[arcs->nodes[arc]]) - 1;
      flows.push_back({entry, end, step.carried(from.values[at], arc)});
      totals[end] += flows.back().amount;
    }
  }
  for (const Node end : ends) marks[end] = 0;

  std::vector<float> handed(from.length(source) * credits.columns);
  for (const Flow flow : flows) {
    const float share = flow.amount / totals[flow.end];
    for (Index i = 0; i < credits.columns; ++i)
      handed[flow.entry * credits.columns + i] += share * credits(flow.end, i);
  }
  return handed;
}

void RouteWalker::split(Index route, Index source, View<const Node> targets, float* marks,
                        Matrix<float> parts) const {
  const bool starts_in = starts_against_edges(routes_[route]);
  const Index first_arc = starts_in ? sources_->out.length(source) : 0;
  const std::vector<Leg>& legs = legs_[route];
  if (legs.empty()) {
    const View<const Node> own = sources_->in.nodes_of(source);
    for (Index arc = 0; arc < own.size; ++arc) {
      for (Index i = 0; i < targets.size; ++i)
        parts(first_arc + arc, i) = own[arc] == targets[i] ? 1 : 0;
    }
    return;
  }
  std::vector<float> credits(targets.size * targets.size);
  for (Index i = 0; i < targets.size; ++i) credits[i * (targets.size + 1)] = 1;
  View<const Node> ends = targets;
  for (const Leg& leg : std::views::reverse(legs)) {
    credits =
        leg.hand_back(source, ends, as_matrix(view_of(credits), ends.size, targets.size), marks);
    ends = leg.from.nodes_of(source);
  }
  std::ranges::copy(credits, parts.row(first_arc));
}

}  // namespace edgestep
