// The jobs of Watch Your Step, as src/api/ calls them.
#pragma once

#include "embedding/embedding_config.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

Result train_embeddings(EmbeddingConfig settings, const Options& options);
Result tune_embeddings(const Settings& given, const TuningConfig& tuning, const Options& options);

}  // namespace edgestep
