#include "embedding/ranking/ranker_pool.h"

#include <algorithm>

#include "backend/device.h"

namespace edgestep {

RankerPool::Kept::Kept(const LinkModel& model, const Kind& own_kind)
    : kind(own_kind), backend(make_cpu_backend()), arena(kind.threads) {
  arena.execute([&] {
    ranker.emplace(*backend, model.graph(), model.embeddings().dimension,
                   RankingTask{kind.by, most_sources, kind.top});
    ranker->start(model);
    ranker->warm_up();
  });
}

void RankerPool::lend(RankBy by, Index top, int threads, const std::function<void(Ranker&)>& use) {
  // One ranker serves all the lengths of list that are chosen from the same shortlist.
  if (by == RankBy::blend) top = std::max(top, Shortlister::length_for(model_.graph(), top) / 2);
  const Kind kind{by, top, threads};
  std::list<Kept> lent;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto kept = std::ranges::find(idle_, kind, &Kept::kind); kept != idle_.end())
      lent.splice(lent.end(), idle_, kept);
  }
  if (lent.empty()) lent.emplace_back(model_, kind);
  // A ranker that throws may be left in the middle of its work, so it is not kept.
  lent.front().arena.execute([&] { use(lent.front().ranker.value()); });
  const std::scoped_lock lock(mutex_);
  idle_.splice(idle_.begin(), lent);
  // That is one for each thread, and a few for other kinds of question.
  if (std::ssize(idle_) > kind.threads + 3) idle_.pop_back();
}

}  // namespace edgestep
