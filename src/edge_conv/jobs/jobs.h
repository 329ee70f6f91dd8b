// The jobs of EdgeConv, as src/api/ calls them.
#pragma once

#include "edge_conv/config/network_config.h"
#include "run/config/records.h"
#include "run/machine.h"
#include "run/tuning/tuning_config.h"

namespace edgestep {

struct PredictedArrays;
struct StoredModel;

/// `resumed` is the record of the run that this one goes on with, if there is one.
Result train_network(const Context& context, const Settings& given,
                     const std::optional<Record>& resumed, const Options& options);
Result tune_network(const Context& context, const Settings& given, const TuningConfig& tuning,
                    const Options& options);

/// Trains a network only to judge its settings, by the epoch that has the lowest validation loss.
Epoch::Validation best_validation(NetworkConfig settings, Machine& machine);

Result predict_graphs(const Context& context, const std::filesystem::path& model,
                      const std::vector<std::filesystem::path>& inputs,
                      const std::filesystem::path& output, const WantedEmbeddings& wanted,
                      const Options& options);
Result write_neighbours(const Context& context, NetworkConfig settings,
                        const std::filesystem::path& output, const Options& options);

/// Predicts with a model that has been read, and keeps the predictions in memory.
PredictedArrays predict_arrays(const Context& context, const StoredModel& model,
                               const std::filesystem::path& input, bool embeds_graphs,
                               const Options& options);

/// Writes the model, with its search for neighbours, as an ONNX graph. With `is_raw`, that takes
/// the stored datasets in place of the features.
void export_onnx(const std::filesystem::path& model, const std::filesystem::path& output,
                 bool is_raw);

}  // namespace edgestep
