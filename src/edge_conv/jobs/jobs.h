// The jobs of EdgeConv, as src/api/ calls them.
#pragma once

#include "edge_conv/config/classifier_config.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

Result train_classifier(const Context& context, ClassifierConfig settings, const Options& options);
Result tune_classifier(const Context& context, const Settings& given, const TuningConfig& tuning,
                       const Options& options);

/// Trains a network only to judge its settings, by the epoch that has the lowest validation loss.
Epoch::Validation best_validation(ClassifierConfig settings, Machine& machine);

Result predict_graphs(const Context& context, const std::filesystem::path& model,
                      const std::vector<std::filesystem::path>& inputs,
                      const std::filesystem::path& output, const WantedEmbeddings& wanted,
                      const Options& options);
Result write_neighbours(const Context& context, ClassifierConfig settings,
                        const std::filesystem::path& output, const Options& options);

}  // namespace edgestep
