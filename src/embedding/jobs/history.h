// The edge list of `recommend --history`, whose sources the graph need not have.
#pragma once

#include <optional>
#include <vector>

#include "embedding/files/embeddings_file.h"
#include "run/config/schema.h"

namespace edgestep {

struct HistorySource {
  EdgeSource edges;
  std::optional<bool> weighted;  ///< empty to do as training did
  bool verbatim = false;         ///< whether ids such as NA and 7.0 are meant
};

void add_history(Schema& schema, HistorySource& source);

/// Sources that are known by their edges alone.
struct History {
  NodeIds ids;
  NodeLists edges;  ///< for each id, its edges to the graph's nodes
  std::uint8_t side = 0;
};

/// Reads, weighs and merges the edges as the graph's own were. For the second `side` of a bipartite
/// graph, the list's targets are the ones that ask. An edge to an unknown node is counted in a
/// warning, and it is an error if no other is left.
History read_history(const Context& context, const HistorySource& source,
                     const StoredEmbeddings& stored, std::uint8_t side);

/// Reads the pairs of `exclude` that join one of the history's ids to a node of the graph.
std::vector<Edge> read_excluded_for(const Context& context, const EdgeSource& source,
                                    const NamedGraph& named, const History& history);

}  // namespace edgestep
