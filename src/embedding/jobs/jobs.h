// The jobs of Watch Your Step, as src/api/ calls them.
#pragma once

#include "embedding/embedding_config.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

Result train_embeddings(const Context& context, EmbeddingConfig settings, const Options& options);
Result tune_embeddings(const Context& context, const Settings& given, const TuningConfig& tuning,
                       const Options& options);
Result embed_edges(const Context& context, const std::filesystem::path& edges,
                   const std::filesystem::path& output, const Options& options);
Result write_random_walks(const Context& context, const std::filesystem::path& edges,
                          const std::filesystem::path& output, const WalkShape& shape,
                          const Options& options);

}  // namespace edgestep
