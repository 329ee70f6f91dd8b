// What edgestep trains where the user describes no network.
#pragma once

#include "edge_conv/config/network_config.h"

namespace edgestep {

/// All that the choice knows of the data beyond the configuration.
struct SetSize {
  Index training_graphs = 0;
  Index validation_graphs = 0;
  Index nodes_per_graph = 0;  ///< on average
};

/// The assignments that give `asked` its network, its scaling and its training. None sets a key
/// that the user has set, and all of them suit those keys.
std::vector<Value> choose_network(const NetworkConfig& asked, const SetSize& size);

/// The summary's lines that name the choice, so that the user can change any part of it.
std::string describe_choice(const std::vector<Value>& choice);

}  // namespace edgestep
