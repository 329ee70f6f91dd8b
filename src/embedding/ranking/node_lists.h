#pragma once

#include <vector>

#include "base/parallel.h"
#include "embedding/ranking/mirror.h"

namespace edgestep {

/// Lists of nodes on the host, with a value for each entry.
struct NodeLists {
  std::vector<Index> offsets{0};
  std::vector<Node> nodes;
  std::vector<float> values;

  Index size() const { return std::ssize(offsets) - 1; }
  Index length(Index list) const { return offsets[list + 1] - offsets[list]; }
  View<const Node> nodes_of(Index list) const {
    return view_of(nodes).part(offsets[list], length(list));
  }
  View<const float> values_of(Index list) const {
    return view_of(values).part(offsets[list], length(list));
  }

  /// Adds an entry to the list that end_list() will complete.
  void add(Node node, float value) {
    nodes.push_back(node);
    values.push_back(value);
  }
  void end_list() { offsets.push_back(std::ssize(nodes)); }

  /// The lists of these numbers.
  NodeLists select(View<const Node> lists) const {
    NodeLists some;
    for (const Node list : lists) {
      some.add_all(*this, list);
      some.end_list();
    }
    return some;
  }

  /// Adds a copy of another's list to the list that end_list() will complete.
  void add_all(const NodeLists& other, Index list) {
    nodes.insert(nodes.end(), other.nodes_of(list).begin(), other.nodes_of(list).end());
    values.insert(values.end(), other.values_of(list).begin(), other.values_of(list).end());
  }

  /// Multiplies each value by its node's scale.
  NodeLists scaled(const std::vector<float>& scales) const {
    NodeLists result = *this;
    for (std::size_t i = 0; i < nodes.size(); ++i) result.values[i] *= scales[nodes[i]];
    return result;
  }
};

inline constexpr Index bytes_per_list_entry = sizeof(Node) + sizeof(float);

/// Shows a device some NodeLists, which may grow between calls but not otherwise change.
class ListsMirror {
 public:
  ListsMirror(Backend& backend, MemoryPlan& plan, const std::string& label, Index lists,
              Index entries)
      : offsets_(backend, plan, label, lists + 1),
        nodes_(backend, plan, label, entries),
        values_(backend, plan, label, entries) {}

  SparseLists show(const NodeLists& lists) {
    shown_ = {offsets_.show_longer(lists.offsets, shown_.offsets.size),
              nodes_.show_longer(lists.nodes, shown_.columns.size),
              values_.show_longer(lists.values, shown_.values.size)};
    return shown_;
  }

 private:
  Mirror<Index> offsets_;
  Mirror<Node> nodes_;
  Mirror<float> values_;
  SparseLists shown_;
};

/// A number for each node and each thread, by which a task looks up nodes in constant time.
class NodeMarks {
 public:
  NodeMarks(MemoryPlan& plan, Index nodes, Index most_tasks)
      : nodes_(nodes), workers_(workers_for(most_tasks)) {
    plan.count_on_host(workers_ * nodes * Index{sizeof(float)});
  }

  /// Calls work(task, marks) for each task. The marks are all 0, and it must leave them so.
  template <class Work>
  void for_each(Index tasks, const Work& work) {
    marks_.resize(std::max(workers_, workers_for(tasks)) * nodes_);
    parallel_workers(tasks,
                     [&](Index worker, Index task) { work(task, &marks_[worker * nodes_]); });
  }

 private:
  Index nodes_;
  Index workers_;
  std::vector<float> marks_;
};

}  // namespace edgestep
