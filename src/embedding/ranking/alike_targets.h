#pragma once

#include "embedding/ranking/link_model.h"
#include "embedding/ranking/stepper.h"

namespace edgestep {

/// Each node's most alike nodes. Two nodes are alike if the same sources lead to them:
///
///   likeness(j, v) = Σ_u weight(u, j) · weight(u, v) / degree(u) / √(degree(j) · degree(v))
///
/// A node's list is found when it is first needed, and is then kept. One source thus pays only for
/// its own targets, and no file has to hold the lists or keep them in step with the graph.
class AlikeTargets {
 public:
  static constexpr Index most_alike = 128;

  AlikeTargets(Backend& backend, MemoryPlan& plan, const Graph& graph);

  /// `to_targets` takes the arcs out of a node, and divides by √degree where it arrives.
  void start(const LinkModel::Structure& structure, const WalkStep& to_targets);

  /// Finds the lists that `from` needs, and replaces its nodes by the numbers of their lists.
  NodeLists look_up(NodeLists from, Stepper& stepper);
  /// Finds the lists of all targets now, unless that would take more than about a second.
  void find_ahead(const Graph& graph, Stepper& stepper);
  const NodeLists& lists() const { return lists_; }
  SparseLists on_device() { return mirror_.show(lists_); }

 private:
  void find_lists(View<const Node> targets, Stepper& stepper);

  Index most_entries_;
  ListsMirror mirror_;
  const LinkModel::Structure* structure_ = nullptr;
  WalkStep to_targets_;
  NodeLists lists_;
  std::vector<Node> list_of_;  ///< by node; no_node until its list is found
};

}  // namespace edgestep
