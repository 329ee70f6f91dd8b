// A network as lists of linear maps. lower_to_maps() is the one place that interprets the settings'
// flags and names the modules. The network, its ONNX export and the import of weights read its
// result.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/edge_conv/activation.h"
#include "ops/edge_conv/pool.h"

namespace edgestep {

struct Architecture;

/// dropout(activation(batch norm(linear map(x)))). The names are those of PyTorch's modules.
struct LinearMap {
  std::string name;
  Index width = 0;
  bool has_bias = true;
  std::optional<std::string> norm;  ///< the name of the batch norm, if the map has one
  Activation activation;
  float dropout = 0;  ///< the share of channels that training drops; only the head applies it
};

/// out[i] = activation(shortcut(x[i]) + the aggregate over j of edge_network(x[i], x[j]))
struct LayerMaps {
  /// The first map reads [x[i], x[j] − x[i]], as in PyG, unless the layer has a `theta`.
  std::vector<LinearMap> edge_network;
  /// In DGL's layer, the first map is Φ x[i] + Θ(x[i] − x[j]). That map bears the name of Φ, and
  /// `theta` is the name of Θ.
  std::optional<std::string> theta;
  Pooling aggregation = Pooling::max;
  std::optional<LinearMap> shortcut;
  Activation activation;
  /// If set, the layer finds its own neighbours in these channels of its input, or in all of them
  /// if the list is empty.
  std::optional<std::vector<Index>> neighbour_channels;
  bool pads = false;  ///< whether some of the neighbours j may be padding, with x[j] = 0

  Index width() const { return edge_network.back().width; }
  /// Whether the layer needs no row for each edge, because it takes the maximum of a single map
  /// over real nodes.
  bool is_gather() const {
    return edge_network.size() == 1 && aggregation == Pooling::max && !pads;
  }
};

struct HeadMaps {
  std::vector<LinearMap> hidden;
  LinearMap output;  ///< a map with a bias, and no norm, activation or dropout
};

/// The parts of a network, in the order in which a batch passes through them.
struct NetworkMaps {
  /// The features whose homophily over the first layer's edges follows each node's own features.
  std::vector<Index> homophily;
  std::optional<std::string> input_norm;  ///< the name of the features' batch norm, if any
  std::vector<LayerMaps> layers;
  bool concatenates = false;  ///< whether all the layers' outputs go on, or only the last one's
  bool concatenates_input = false;  ///< whether the first layer's input goes on too, before them
  std::vector<LinearMap> node_network;
  /// Whether the head reads each node's channels from before the node network.
  bool node_network_only_pools = false;
  std::vector<Pooling> poolings;  ///< empty if the head reads each node's own channels alone
  HeadMaps head;
};

/// Throws InputError if the settings name a feature that the data lacks.
NetworkMaps lower_to_maps(const Architecture& architecture);

// The functions below recognise the names of tensors, such as "clf.bias", in any network.

/// Whether a tensor is named as those of lower_to_maps()'s modules are.
bool has_own_name(const std::string& tensor);
bool is_in_head(std::string_view tensor);
bool is_in_output_map(std::string_view tensor);

}  // namespace edgestep
