#pragma once

#include <tbb/task_arena.h>

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "embedding/ranking/ranker.h"

namespace edgestep {

/// Keeps rankers on the CPU between small questions. Starting one costs a pass over all the nodes,
/// and one that is kept also keeps the alike nodes that it has found. Any thread may use the pool.
class RankerPool {
 public:
  static constexpr Index most_sources = 16;

  /// The model must outlive the pool.
  explicit RankerPool(const LinkModel& model) : model_(model) {}

  /// Runs `use` on so many threads, with a ranker that no one else has. That lists `top` nodes or
  /// more, of which the first `top` are the same as if it listed no more.
  void lend(RankBy by, Index top, int threads, const std::function<void(Ranker&)>& use);

 private:
  /// What a ranker was planned for.
  struct Kind {
    RankBy by;
    Index top;
    int threads;

    bool operator==(const Kind&) const = default;
  };
  struct Kept {
    Kept(const LinkModel& model, const Kind& own_kind);

    Kind kind;
    std::unique_ptr<Backend> backend;
    tbb::task_arena arena;  ///< kept too, as making one takes a good part of a question's time
    std::optional<Ranker> ranker;
  };

  const LinkModel& model_;
  std::mutex mutex_;
  std::list<Kept> idle_;  ///< the most recently used first
};

}  // namespace edgestep
