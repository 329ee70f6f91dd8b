#pragma once

#include <filesystem>

#include "edge_conv/network/architecture.h"
#include "edge_conv/network/parameters.h"
#include "runtime/context.h"

namespace edgestep {

/// The program whose names, shapes and order of columns some weights follow.
enum class WeightsLayout { edgestep, dgcnn, weaver, pyg, graphnet };

struct WeightsSource {
  std::filesystem::path file;
  WeightsLayout layout = WeightsLayout::edgestep;
  bool has_new_head = false;  ///< whether `head` and `clf` start afresh
  /// Whether a model.h5 also brings its network, its scaling and its outputs.
  bool brings_settings = true;
  /// Whether the configuration says how an edge network ends, which no weights can tell.
  bool states_last_activation = false;
};

/// Throws InputError if the names of a state dictionary allow two readings that both fit.
void refuse_doubtful_weights(const Weights& weights, const WeightsSource& source,
                             const EdgeConvSettings& settings);

/// Gives the head a row for each of the `wanted` classes or targets, from its rows for the `stored`
/// ones. Throws InputError if a wanted one is not stored.
void match_outputs(Weights& weights, const WeightsSource& source,
                   const std::vector<std::string>& stored, const std::vector<std::string>& wanted);

/// Translates a file's weights into edgestep's names, shapes and order of columns. `fresh` has the
/// network's initial weights, from which a new head is taken. Throws InputError if the file does
/// not fit the network.
Weights adapt_weights(const Context& context, Weights weights, const WeightsSource& source,
                      const ParameterLayout& network, const Weights& fresh);

}  // namespace edgestep
