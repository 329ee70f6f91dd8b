// The jobs of EdgeConv, as src/api/ calls them.
#pragma once

#include "edge_conv/config/classifier_config.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

Result train_classifier(ClassifierConfig settings, const Options& options);
Result tune_classifier(const Settings& given, const TuningConfig& tuning, const Options& options);

/// Trains a classifier only to judge its settings.
double lowest_validation_loss(ClassifierConfig settings, Machine& machine, const Options& options);

Result write_neighbours(ClassifierConfig settings, const std::filesystem::path& output,
                        const Options& options);

}  // namespace edgestep
