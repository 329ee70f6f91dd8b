#pragma once

#include <optional>

#include "embedding/ranking/shortlister.h"

namespace edgestep {

/// What `recommend` goes by.
inline RankBy link_ranking(const Embeddings& embeddings) {
  return embeddings.blend.empty() ? RankBy::product : RankBy::blend;
}

/// Lists the best nodes for each of some sources, on a device. Nothing is allocated before start().
class Ranker {
 public:
  Ranker(Backend& backend, const Graph& graph, Index dimension, const RankingTask& task);

  const MemoryPlan& plan() const { return plan_; }
  /// How many sources it takes at once.
  Index batch() const { return batch_; }

  /// The model, which is of the same graph, must outlive the rankings.
  void start(const LinkModel& model, Among among = {});
  /// Replaces the nodes that may be listed.
  void limit_to(Among among);
  /// Prepares for many small rankings, each of which should be quick.
  void warm_up();

  /// Takes at most batch() sources.
  BestRows rank(const Sources& sources);
  BestRows rank(View<const Node> nodes) { return rank(describe_nodes(*model_, by_, nodes)); }
  /// A blend's meter has the last sources that were ranked for. Without a blend this is null.
  SignalMeter* meter() { return shortlister_ ? &shortlister_->meter() : nullptr; }

  /// Visits the shortlists that a blend would rank. They do not depend on its weights.
  void for_each_shortlist(View<const Node> sources, const SignalMeter::Visit& visit);

 private:
  Backend& backend_;
  RankBy by_;
  Index top_;
  Index batch_;
  MemoryPlan plan_;
  std::optional<Shortlister> shortlister_;  ///< for a blend
  std::optional<TableSearch> search_;       ///< for anything else
  const LinkModel* model_ = nullptr;
  Among among_;
};

}  // namespace edgestep
