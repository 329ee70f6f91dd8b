#pragma once

#include "embedding/ranking/alike_targets.h"
#include "embedding/ranking/sources.h"

namespace edgestep {

/// Follows every route from a batch of sources, on a device. A route starts from all of a source's
/// edges, and the nodes that the source already has take none of the places at its end. No bound
/// therefore grows tighter as a source gains edges.
class RouteWalker {
 public:
  /// A route ends at no more than this many nodes, beside as many as the source has edges.
  static constexpr Index kept = 320;
  /// A route of more than two steps goes on from this many of the nodes that two steps reach.
  static constexpr Index carried = 128;

  RouteWalker(Backend& backend, MemoryPlan& plan, const Graph& graph, Index most_sources);

  /// Call once the plan is allocated. The structure must outlive the walks.
  void start(const LinkModel::Structure& structure);
  /// Does now what the first walks from each target would otherwise do, if that is cheap.
  void warm_up(const Graph& graph) { alike_.find_ahead(graph, stepper_); }

  /// Returns, for each of routes_of(graph), the nodes that it reaches from each source. A value is
  /// what arrives there, as a share of the most that arrives at any node that the source has no
  /// edge to. It is at most 1. The lists last until the next walk, and so must the sources.
  const std::vector<NodeLists>& walk(const Sources& sources, NodeMarks& marks);

  /// Tells which part of what a route of the last walk brings to some targets comes along each of a
  /// source's arcs. `parts` has a row for each arc, those out first, and a column for each target.
  /// It must start as zeros, and a column then sums to 1, unless the route misses its target.
  void split(Index route, Index source, View<const Node> targets, float* marks,
             Matrix<float> parts) const;

 private:
  struct Way {
    ListsMirror lists;
    Mirror<float> roots;
    Mirror<float> inverse_roots;
    const RouteArcs* arcs = nullptr;
    WalkStep step;
    View<const float> shown_roots;
    View<const float> shown_inverse_roots;
  };

  /// One step that a route has taken.
  struct Leg {
    NodeLists from;
    std::vector<Node> lists;  ///< by entry of `from`: its list in `arcs`, unless that is its node
    const NodeLists* arcs;
    Index most_arcs;
    bool squares;

    std::vector<float> hand_back(Index source, View<const Node> ends, Matrix<const float> credits,
                                 float* marks) const;
  };

  void follow(Index route);

  std::vector<Route> routes_;
  std::vector<NodeLists> ends_;         ///< by route
  std::vector<std::vector<Leg>> legs_;  ///< by route
  const Sources* sources_ = nullptr;
  std::vector<Way> ways_;  ///< as in LinkModel::Structure
  Stepper stepper_;
  AlikeTargets alike_;
};

}  // namespace edgestep
