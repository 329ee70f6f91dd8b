#include "embedding/ranking/ranker.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace edgestep {
namespace {

Index batch_for(const Graph& graph, const RankingTask& task) {
  constexpr Index most_results = Index{1} << 19;
  const bool blends = task.by == RankBy::blend;
  const Index listed = blends ? Shortlister::length_for(graph, task.top) : task.top;
  return std::clamp<Index>(std::min(task.sources, most_results / listed), 1,
                           blends ? SignalMeter::usual_batch : 4096);
}

/// A tie goes to the lower node.
template <class ScoreOf>
std::vector<ScoredRow> best_of_shortlist(View<const Node> nodes, Index top,
                                         const ScoreOf& score_of) {
  std::vector<RankKey> keys(nodes.size);
  for (Index i = 0; i < nodes.size; ++i)
    keys[i] = rank_key(static_cast<float>(score_of(i)), nodes[i]);
  std::vector<ScoredRow> best(std::min(top, nodes.size));
  std::ranges::partial_sort(keys, keys.begin() + std::ssize(best));
  for (std::size_t i = 0; i < best.size(); ++i)
    best[i] = {score_in(keys[i]), static_cast<Node>(keys[i])};
  return best;
}

}  // namespace

Ranker::Ranker(Backend& backend, const Graph& graph, Index dimension, const RankingTask& task)
    : backend_(backend), by_(task.by), top_(task.top), batch_(batch_for(graph, task)) {
  const RankingTask one_batch{task.by, batch_, task.top, task.block_rows};
  if (task.by == RankBy::blend) {
    shortlister_.emplace(backend, plan_, graph, dimension, one_batch);
  } else {
    search_.emplace(backend, plan_, graph, dimension, one_batch);
  }
}

void Ranker::start(const LinkModel& model, Among among) {
  model_ = &model;
  among_ = std::move(among);
  plan_.allocate(backend_);
  if (shortlister_) shortlister_->start(model, among_);
  if (search_) search_->start(model, among_);
}

void Ranker::limit_to(Among among) {
  if (among == among_) return;
  among_ = std::move(among);
  if (shortlister_) shortlister_->heed_among();
  if (search_) search_->start(*model_, among_);
}

void Ranker::warm_up() {
  // Without its lists by node, each ranking would take a pass over the edges.
  if (by_ != RankBy::cosine) model_->structure();
  if (shortlister_) shortlister_->meter().walker().warm_up(model_->graph());
}

void Ranker::for_each_shortlist(View<const Node> sources, const SignalMeter::Visit& visit) {
  for (Index first = 0; first < sources.size; first += batch_) {
    const View<const Node> some = sources.part(first, std::min(batch_, sources.size - first));
    shortlister_.value().draw(describe_nodes(*model_, by_, some),
                              [&](Index i, View<const Node> nodes, Matrix<const float> signals) {
                                visit(first + i, nodes, signals);
                              });
  }
}

BestRows Ranker::rank(const Sources& sources) {
  if (search_) {
    std::vector<Node> all(sources.size());
    std::iota(all.begin(), all.end(), 0);
    return search_->rank(sources, view_of(all));
  }
  BestRows best(sources.size());
  shortlister_.value().draw(
      sources, [&](Index i, View<const Node> nodes, Matrix<const float> signals) {
        best[i] = best_of_shortlist(nodes, top_, [&](Index row) {
          return score_signals(*model_, sources, i, nodes[row], signals.row(row));
        });
      });
  return best;
}

}  // namespace edgestep
