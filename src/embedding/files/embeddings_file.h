// embeddings.h5. docs/files.md gives its layout.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/embeddings.h"

namespace edgestep {

struct StoredEmbeddings {
  NamedGraph named;  ///< the graph that they were trained on
  Embeddings embeddings;
};

void write_embeddings(const std::filesystem::path& file, const NamedGraph& named,
                      const Embeddings& embeddings);

/// Throws InputError unless the file holds embeddings of a version that this release knows.
StoredEmbeddings read_embeddings(const std::filesystem::path& path);

}  // namespace edgestep
