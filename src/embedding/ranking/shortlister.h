#pragma once

#include <array>

#include "embedding/ranking/signals.h"
#include "embedding/ranking/table_search.h"

namespace edgestep {

/// Chooses the candidates that a blend ranks for a source, and measures their signals. They are a
/// few of the most popular nodes, then those that the routes favour, and then, if the routes reach
/// too few, those with the best products. A shortlist is therefore short only if it has every node
/// that may be listed.
class Shortlister {
 public:
  /// How many candidates a ranking of `top` nodes is chosen from.
  static Index length_for(const Graph& graph, Index top);

  /// It takes task.sources at once.
  Shortlister(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
              const RankingTask& task);

  /// Call once the plan is allocated. Both arguments must outlive the shortlists.
  void start(const LinkModel& model, const Among& among);
  /// Call this if `among` has changed.
  void heed_among();
  /// The sources must outlive any use of the meter.
  void draw(const Sources& sources, const SignalMeter::Visit& visit);
  /// The meter has the last batch, and can measure other targets for it.
  SignalMeter& meter() { return meter_; }

 private:
  std::vector<Node> choose_by_routes(const Sources& sources, const std::vector<NodeLists>& ends,
                                     Index list, float* marks) const;
  void fill_by_product(const Sources& sources, std::vector<std::vector<Node>>& lists);
  bool is_among(Node node) const { return among_->empty() || (*among_)[node]; }

  const Graph& graph_;
  Index length_;
  SignalMeter meter_;
  TableSearch search_;
  const LinkModel* model_ = nullptr;
  const Among* among_ = nullptr;
  std::array<std::vector<Node>, 2> popular_;  ///< by the source's side, the most popular first
};

}  // namespace edgestep
