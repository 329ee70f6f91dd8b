// The two halves of `train`.
#pragma once

#include "edge_conv/config/classifier_config.h"
#include "embedding/embedding_config.h"
#include "run/job.h"

namespace edgestep {

Result train_embeddings(EmbeddingConfig settings, const Options& options);
Result train_classifier(ClassifierConfig settings, const Options& options);

/// Trains a classifier only to judge its settings.
double lowest_validation_loss(ClassifierConfig settings, Machine& machine, const Options& options);

}  // namespace edgestep
