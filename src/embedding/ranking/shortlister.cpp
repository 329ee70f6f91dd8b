#include "embedding/ranking/shortlister.h"

#include <algorithm>
#include <cmath>

namespace edgestep {
namespace {

constexpr Index popular_candidates = 20;
/// A source that has nearly all of so many popular nodes gets fewer of them as candidates.
constexpr Index most_popular = 1 << 13;

}  // namespace

Index Shortlister::length_for(const Graph& graph, Index top) {
  // The more routes there are, the more places their favourites need.
  const Index least = 32 * (2 + std::ssize(routes_of(graph)));
  return std::min(graph.nodes, std::max(least, 2 * top));
}

Shortlister::Shortlister(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
                         const RankingTask& task)
    : graph_(graph),
      length_(length_for(graph, task.top)),
      meter_(backend, plan, graph, dimension, task.sources),
      search_(backend, plan, graph, dimension,
              {RankBy::product, task.sources, length_, task.block_rows}) {}

void Shortlister::start(const LinkModel& model, const Among& among) {
  model_ = &model;
  among_ = &among;
  meter_.start(model);
  heed_among();
}

void Shortlister::heed_among() {
  search_.start(*model_, *among_);
  popular_ = {};
  const std::vector<float>& log_degrees = model_->structure().log_degrees;
  for (Node node = 0; node < graph_.nodes; ++node) {
    if (is_among(node))
      popular_.at(graph_.sides.empty() ? 0 : 1 - graph_.sides[node]).push_back(node);
  }
  for (std::vector<Node>& nodes : popular_) {
    const Index count = std::min(most_popular, std::ssize(nodes));
    const auto key = [&](Node node) { return rank_key(log_degrees[node], node); };
    std::ranges::nth_element(nodes, nodes.begin() + count, {}, key);
    nodes.resize(count);
    std::ranges::sort(nodes, {}, key);
    nodes.shrink_to_fit();
  }
}

/// A node's mark is the sum of its shares, or −∞ if it is not to be chosen by them.
std::vector<Node> Shortlister::choose_by_routes(const Sources& sources,
                                                const std::vector<NodeLists>& ends, Index list,
                                                float* marks) const {
  const auto mark_ruled_out = [&](float mark) {
    for (const Node node : sources.ruled_out.nodes_of(list)) marks[node] = mark;
  };
  mark_ruled_out(-INFINITY);
  std::vector<Node> chosen;
  chosen.reserve(length_);
  for (const Node node : popular_.at(sources.sides[list])) {
    if (std::ssize(chosen) == popular_candidates) break;
    if (marks[node] == 0) chosen.push_back(node);
    marks[node] = -INFINITY;
  }
  for (const NodeLists& end : ends) {
    for (Index at = end.offsets[list]; at < end.offsets[list + 1]; ++at)
      marks[end.nodes[at]] += end.values[at];
  }
  std::vector<RankKey> keys;
  for (const NodeLists& end : ends) {
    for (const Node node : end.nodes_of(list)) {
      if (marks[node] > 0 && is_among(node)) keys.push_back(rank_key(marks[node], node));
      marks[node] = 0;
    }
  }
  for (const Node node : chosen) marks[node] = 0;
  mark_ruled_out(0);

  const Index count = std::min(length_ - std::ssize(chosen), std::ssize(keys));
  std::ranges::nth_element(keys, keys.begin() + count);
  for (Index i = 0; i < count; ++i) chosen.push_back(static_cast<Node>(keys[i]));
  return chosen;
}

void Shortlister::fill_by_product(const Sources& sources, std::vector<std::vector<Node>>& lists) {
  std::vector<Node> short_lists;
  for (Node i = 0; i < sources.size(); ++i) {
    if (std::ssize(lists[i]) < length_) short_lists.push_back(i);
  }
  const BestRows best = search_.rank(sources, view_of(short_lists));
  meter_.marks().for_each(std::ssize(short_lists), [&](Index i, float* is_listed) {
    std::vector<Node>& list = lists[short_lists[i]];
    for (const Node node : list) is_listed[node] = 1;
    for (const ScoredRow target : best[i]) {
      if (is_listed[target.row] == 0 && std::ssize(list) < length_) list.push_back(target.row);
    }
    for (const Node node : list) is_listed[node] = 0;
  });
}

void Shortlister::draw(const Sources& sources, const SignalMeter::Visit& visit) {
  const std::vector<NodeLists>& ends = meter_.walk(sources);
  std::vector<std::vector<Node>> lists(sources.size());
  meter_.marks().for_each(sources.size(), [&](Index i, float* marks) {
    lists[i] = choose_by_routes(sources, ends, i, marks);
  });
  fill_by_product(sources, lists);
  meter_.measure(lists, visit);
}

}  // namespace edgestep
