#pragma once

#include <optional>

#include "embedding/ranking/row_finder.h"
#include "embedding/ranking/sources.h"

namespace edgestep {

struct RankingTask {
  RankBy by;
  Index sources;  ///< at most
  Index top;
  Index block_rows = INT64_MAX;  ///< how many embeddings are searched at a time
};

/// For each node, whether it may be listed. If it is empty, all may.
using Among = std::vector<bool>;

/// The rows of a block of nodes, counted from its start, that a source of this side may be given.
std::vector<Node> rows_to_rank(const Graph& graph, RankBy by, const Among& among, std::uint8_t side,
                               RowRange block);

/// Ranks all nodes by the product or the cosine of their embeddings, exactly, on a device.
class TableSearch {
 public:
  /// It takes task.sources at once.
  TableSearch(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
              const RankingTask& task);

  /// Call once the plan is allocated, and again if `among` changes. Both arguments must outlive the
  /// rankings.
  void start(const LinkModel& model, const Among& among);
  /// Ranks for the sources that have these numbers in the batch.
  BestRows rank(const Sources& sources, View<const Node> which);

 private:
  void show_block(Index first);
  void choose_for(std::uint8_t side);

  const Graph& graph_;
  RankBy by_;
  Index top_;
  Index block_rows_;
  RowFinder finder_;
  const LinkModel* model_ = nullptr;
  const Among* among_ = nullptr;
  RowRange block_;  ///< the nodes whose embeddings the finder has
  std::vector<float> block_buffer_;
  std::vector<float> inverse_lengths_;  ///< of the block's embeddings
  std::optional<std::uint8_t>
      chosen_side_;  ///< the side of the sources that the finder's rows suit
};

}  // namespace edgestep
