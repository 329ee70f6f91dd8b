#pragma once

#include <filesystem>

#include "edge_conv/network/architecture.h"
#include "edge_conv/network/parameters.h"
#include "runtime/context.h"

namespace edgestep {

/// Whose names, shapes and order of columns some weights have.
enum class WeightsLayout { edgestep, dgcnn, weaver, pyg };

struct WeightsSource {
  std::filesystem::path file;
  WeightsLayout layout = WeightsLayout::edgestep;
  bool has_new_head = false;  ///< whether `head` and `clf` start afresh
};

/// Gives the weights of the source's file edgestep's names, shapes and order of columns. If the
/// head is to be new, it is that of `fresh`. Throws InputError if they do not fit the network.
Weights adapt_weights(const Context& context, Weights weights, const WeightsSource& source,
                      const EdgeConvSettings& settings, const ParameterLayout& network,
                      const Weights& fresh);

}  // namespace edgestep
