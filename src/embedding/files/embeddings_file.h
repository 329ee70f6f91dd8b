// embeddings.h5. docs/files.md gives its layout.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/embeddings.h"

namespace edgestep {

/// How a graph's edge list was read, so that more of it can be read alike.
struct EdgeRules {
  std::optional<bool> weighted;  ///< empty if a file of the first release does not show it
  Duplicates duplicates = Duplicates::merge;
};

struct StoredEmbeddings {
  NamedGraph named;  ///< the graph that they were trained on
  Embeddings embeddings;
  EdgeRules rules;
};

void write_embeddings(const std::filesystem::path& file, const NamedGraph& named,
                      const Embeddings& embeddings, const EdgeRules& rules);

/// Throws InputError unless the file holds embeddings of a version that this release knows.
StoredEmbeddings read_embeddings(const std::filesystem::path& path);

}  // namespace edgestep
