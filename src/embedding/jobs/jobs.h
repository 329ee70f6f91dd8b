// The jobs of embeddings, as src/api/ calls them.
#pragma once

#include "edgestep/node_vectors.h"
#include "embedding/embedding_config.h"
#include "embedding/files/embeddings_file.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

Result train_embeddings(const Context& context, EmbeddingConfig settings, const Options& options);
Result tune_embeddings(const Context& context, Settings given, TuningConfig tuning,
                       const Options& options);
/// If the result is to be `kept` in memory, `output` may be empty.
Result embed_edges(const Context& context, const std::filesystem::path& edges,
                   const std::filesystem::path& output, const Options& options,
                   StoredEmbeddings* kept = nullptr);
NodeVectors embed_in_memory(const Context& context, const detail::ListedGraph& graph,
                            const Options& options);
Result extend_embeddings(const Context& context, const std::filesystem::path& embeddings,
                         const std::filesystem::path& edges, const std::filesystem::path& output,
                         const Options& options);
/// Does the same to embeddings in memory, which messages call `name`.
void extend_stored(const Context& context, const std::filesystem::path& name,
                   StoredEmbeddings& stored, const std::filesystem::path& edges,
                   const Options& options);
Result write_random_walks(const Context& context, const std::filesystem::path& edges,
                          const std::filesystem::path& output, const WalkShape& shape,
                          const Options& options);

}  // namespace edgestep
