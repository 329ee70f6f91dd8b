// What `similar` and `recommend` are asked, once its ids have been found and its files read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/edges/point_table.h"
#include "edgestep/results.h"
#include "embedding/jobs/history.h"
#include "embedding/ranking/table_search.h"
#include "runtime/context.h"

namespace edgestep {

struct Question {
  RankBy by;
  Index top;
  SearchMode search;
  bool explains;
  /// The sources to rank for: nodes, or else numbers in the history.
  std::vector<Node> askers;
  std::optional<History> history;
  Among among;
  /// Sorted pairs of an asker and a node that may not be listed for it.
  std::vector<Edge> excluded;
};

/// Absent ids are all of them.
using AskedIds = std::optional<std::vector<std::string>>;

/// `name` is what messages call the embeddings. Their edges and tables are not needed.
Question read_question(const Context& context, const std::string& name,
                       const StoredEmbeddings& stored, RankBy by, const AskedIds& ids,
                       const Query& query);

/// Whether a query has files, whose ids are then all looked up.
bool names_files(const Query& query);

}  // namespace edgestep
